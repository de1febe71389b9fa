# Four tree ensembles, joined in pairs by Triad.
validation: { scheme: kfold, folds: 5 }
learners:
  - name: xgboost
    type: xgboost
    params: { n_estimators: 600, max_depth: 4, learning_rate: 0.04, subsample: 0.8, colsample_bytree: 0.3, max_bin: 64 }
  - name: random_forest
    type: random_forest
    params: { n_estimators: 60, max_features: 0.3, min_samples_leaf: 2, max_leaf_nodes: 2000 }
  - name: lightgbm
    type: lightgbm
    params: { n_estimators: 600, learning_rate: 0.03, num_leaves: 12, min_child_samples: 10, colsample_bytree: 0.3 }
  - name: gradient_boosting
    type: gradient_boosting
    params: { n_estimators: 400, learning_rate: 0.04, max_depth: 4, subsample: 0.8, max_features: sqrt }
combiner: { type: triad, scale: price }
