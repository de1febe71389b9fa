# A first look, in about half the time.
seeds: 1
validation:
  folds: 3
  forward_folds: { by_rows: { 1000: 4, 5000: 1 } }
  forward_share: { by_rows: { 1000: 0.5, 5000: 0.1 } }
features:
  embeddings: { whole_components: 64 }
  words: { components: 64 }
learners:
  - name: lightgbm
    type: lightgbm
    params:
      n_estimators: { by_rows: { 1000: 300, 10000: 400 } }
      learning_rate: { by_rows: { 1000: 0.06, 10000: 0.1 } }
      num_leaves: { by_rows: { 1000: 8, 10000: 31 } }
      min_child_samples: 8
      colsample_bytree: 0.35
      extra_trees: true
    huber: { by_rows: { 1000: 3.0, 10000: 1.0 } }
  - { name: gp, type: gaussian_process, params: { exact_rows: 2500, steps: 20, neighbours: 400 } }
  - { name: ridge, type: ridge, weight: { by_rows: { 1000: 1.0, 5000: 0.2 } } }
