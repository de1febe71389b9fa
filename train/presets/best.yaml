# A little more accuracy, for several times the time.
seeds: { by_rows: { 1000: 8, 5000: 2 } }
validation:
  folds: { by_rows: { 1000: 10, 5000: 5 } }
  forward_folds: { by_rows: { 1000: 4, 5000: 3 } }
  forward_share: { by_rows: { 1000: 0.5, 10000: 0.2 } }
learners:
  - name: lightgbm
    type: lightgbm
    params:
      n_estimators: { by_rows: { 1000: 1000, 10000: 4000 } }
      learning_rate: 0.02
      num_leaves: { by_rows: { 1000: 8, 10000: 32, 200000: 96 } }
      min_child_samples: 8
      colsample_bytree: 0.35
      extra_trees: true
    huber: { by_rows: { 1000: 2.0, 10000: 1.0 } }
  - name: plain_lightgbm
    type: lightgbm
    plain: true
    params:
      n_estimators: { by_rows: { 300: 500, 10000: 1500 } }
      learning_rate: { by_rows: { 10000: 0.025, 100000: 0.08 } }
      num_leaves: { by_rows: { 500: 6, 3000: 24, 200000: 64 } }
      min_child_samples: 10
      colsample_bytree: 0.5
      cat_smooth: 20
      min_data_per_group: 20
    huber: 1.3
    weight: { by_rows: { 500: 0.3, 2500: 1.0 } }
  - name: catboost
    type: catboost
    params:
      iterations: { by_rows: { 1000: 1000, 10000: 3000 } }
      learning_rate: { by_rows: { 1000: 0.025, 10000: 0.04 } }
      depth: { by_rows: { 1000: 5, 10000: 7 } }
      rsm: 0.3
      border_count: 128
    huber: { by_rows: { 1000: 3.0, 10000: 1.5 } }
    weight: { by_rows: { 1000: 1.0, 2500: 0.5 } }
  - name: gp
    type: gaussian_process
    params: { exact_rows: 6000, steps: 80, block_rows: 600, neighbours: 3000, trees: 300 }
    weight: { by_rows: { 500: 1.0, 2500: 1.8 } }
  - { name: ridge, type: ridge, weight: { by_rows: { 500: 1.0, 2500: 0.2 } } }
