# A first look, in about a quarter of the time.
seeds: 1
validation: { folds: 3 }
features:
  embeddings: { whole_components: 64 }
  words: { components: 64 }
learners:
  - name: lightgbm
    type: lightgbm
    params: { n_estimators: 300, learning_rate: 0.06, num_leaves: 8, min_child_samples: 8, colsample_bytree: 0.3, extra_trees: true }
  - { name: gp, type: gaussian_process, params: { steps: 25, block_rows: 400 } }
  - { name: ridge, type: ridge }
from_rows:
  5000:
    validation: { forward_folds: 1, forward_share: 0.1 }
    learners:
      - name: lightgbm
        type: lightgbm
        params: { n_estimators: 400, learning_rate: 0.1, num_leaves: 31, colsample_bytree: 0.4, extra_trees: true }
        huber: 1.0
      - { name: gp, type: gaussian_process, params: { steps: 30, block_rows: 400, neighbours: 500 } }
