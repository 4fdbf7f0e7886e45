name: fig1
description: Two groups at c = 3. The transition of equal groups is gone once their sizes differ.
model:
  n: 100000
  q: 2
  c: 3
  epsilon: {from: 0, to: 5, step: 0.2}    # c_in − c_out
  delta: [0, 0.1, 0.2, 0.4, 0.8]
graphs: 4
inference:
  init: random
plots:
  - {x: epsilon, y: overlap, by: delta, theory: true}
  - {x: epsilon, y: marginal_overlap, by: delta, theory: true}
