name: fig4
description: Planted 5-coloring from a random start, over the plane of c and δ. The jump in overlap shrinks and ends at a critical point.
model:
  n: 100000
  q: 5
  c: {from: 11, to: 17, step: 0.25}
  epsilon: coloring
  delta: {from: 0, to: 0.2, step: 0.0125}
graphs: 1
inference:
  init: random
  max_sweeps: 400    # the same in figures 3, 4, 5 and 7, so that they share runs
marginals: none
plots:
  - {kind: heatmap, x: c, y: delta, color: overlap}
  - {kind: heatmap, x: c, y: delta, color: sweeps, log: true}
