name: fig6
description: Two groups at c = 8. One and two steps close in on the fixed point, from below and from above.
model:
  n: 100000
  q: 2
  c: 8
  epsilon: {from: 0, to: 13.5, step: 0.5}    # c_in − c_out
  delta: 0.8
graphs: 4
inference:
  init: prior
  steps: [1, 2]
  steps_init: [prior, planted]
marginals: none
plots:
  - {x: epsilon, y: overlap, by: steps, theory: true}
  - {x: epsilon, y: marginal_overlap, by: steps, theory: true}
