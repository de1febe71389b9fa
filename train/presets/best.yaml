# A little more accuracy, for several times the time.
seeds: 8
validation: { folds: 10 }
learners:
  - name: lightgbm
    type: lightgbm
    params:
      n_estimators: 1500
      learning_rate: 0.02
      num_leaves: 8
      min_child_samples: 8
      colsample_bytree: 0.3
      subsample: 0.8
      subsample_freq: 1
      extra_trees: true
    early_stopping: 300
  - name: catboost
    type: catboost
    params: { iterations: 1500, learning_rate: 0.025, depth: 5, rsm: 0.3, border_count: 64 }
    early_stopping: 300
  - { name: gp, type: gaussian_process, params: { exact_rows: 5000, steps: 100 } }
  - { name: ridge, type: ridge }
from_rows:
  5000:
    seeds: 2
    validation: { folds: 5, forward_folds: 3 }
    learners:
      - name: lightgbm
        type: lightgbm
        params: { n_estimators: 5000, learning_rate: 0.015, num_leaves: 40, min_child_samples: 10, colsample_bytree: 0.35, extra_trees: true }
        huber: 1.0
      - name: catboost
        type: catboost
        params: { iterations: 3000, learning_rate: 0.04, depth: 7, rsm: 0.3, border_count: 128 }
        huber: 1.5
      - { name: gp, type: gaussian_process, params: { neighbours: 4000 } }
      - { name: ridge, type: ridge }
