name: fig5
description: The phase diagram of planted 5-coloring, from a coarse grid that is refined at the transitions.
model:
  n: 100000
  q: 5
  c: [12, 12.5, 13, 13.5, 14, 15, 16, 17]
  epsilon: coloring
  delta: {from: 0, to: 0.15, step: 0.025}
graphs: 4
inference:
  init: [random, planted]
  max_sweeps: 400    # the same in figures 3, 4, 5 and 7, so that they share runs
refine:
  resolution: 0.0625
  delta_resolution: 0.0125
marginals: none
plots:
  - {kind: phases, x: c, y: delta}
