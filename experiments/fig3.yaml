name: fig3
description: Planted 5-coloring, from random and planted starts on the same graphs. They end apart where two fixed points coexist.
model:
  n: 100000
  q: 5
  c: {from: 11, to: 17, step: 0.25}
  epsilon: coloring
  delta: [0, 0.025, 0.05, 0.075, 0.15]
graphs: 4
inference:
  init: [random, planted]
  max_sweeps: 400    # the same in figures 3, 4, 5 and 7, so that they share runs
marginals: none
plots:
  - {x: c, y: overlap, by: delta, where: {init: random}, theory: true, title: Random start}
  - {x: c, y: overlap, by: delta, where: {init: planted}, theory: true, title: Planted start}
