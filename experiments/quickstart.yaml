name: quickstart
description: Two groups at mean degree 3. Unequal sizes smooth away the transition at ε = 2√3.
seed: 1
model:
  n: 100000
  q: 2
  c: 3
  epsilon: {from: 0, to: 5, step: 0.5}   # c_in − c_out
  delta: [0, 0.2, 0.4]
graphs: 4
inference:
  init: random
  restarts: 1
marginals: all
plots:
  - {x: epsilon, y: overlap, by: delta}
