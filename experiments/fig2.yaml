name: fig2
description: Two groups at c = 3, over the plane of ε and δ. Convergence is slow only near the transition at δ = 0.
model:
  n: 100000
  q: 2
  c: 3
  epsilon: {from: 0, to: 5, step: 0.1}    # c_in − c_out
  delta: {from: 0, to: 0.8, step: 0.04}
graphs: 1
inference:
  init: random
marginals: none
plots:
  - {kind: heatmap, x: epsilon, y: delta, color: overlap}
  - {kind: heatmap, x: epsilon, y: delta, color: sweeps, log: true}
