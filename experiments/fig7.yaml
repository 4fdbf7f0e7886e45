name: fig7
description: Planted 5-coloring. A few steps from the prior and from the planted start follow two different fixed points.
model:
  n: 100000
  q: 5
  c: {from: 11, to: 17, step: 0.25}
  epsilon: coloring
  delta: 0.075
graphs: 4
inference:
  init: [prior, planted]
  steps: [1, 2, 4, 8]
  max_sweeps: 400    # the same in figures 3, 4, 5 and 7, so that they share runs
marginals: none
plots:
  - {x: c, y: overlap, by: steps, theory: true, transitions: true}
  - {x: c, y: marginal_overlap, by: steps, theory: true, transitions: true}
