# Every setting of `python -m train`. A preset or your own file is laid over this one, so it needs only the keys
# that it changes. A list, such as `learners`, is replaced whole. Any setting may follow the number of sales:
# `{ by_rows: { 500: 8, 9000: 24 } }` is 8 up to 500 of them, 24 from 9,000, and in between by their log.

roles: {} # COLUMN: ROLE, as --role, --id and --target give them
decimal: null # point or comma, for a file that leaves 1.234 in doubt
date_order: null # day-first or month-first, for a file that leaves 01/02/2024 in doubt
as_of: null # a date at which to value the rows in predictions.csv; otherwise each at its own
until: null # a date after which sales are held out, so that the model sees none of them

target:
  price: auto # true or false. Only a price has nominal values to leave out
  scale: auto # log for a price or a long-tailed positive target, since errors are then proportional; else plain
  metric: auto # rmsle on the log scale, mae for heavy tails, else rmse. Also r2, mdape and ppe10
  currency: null # a code or a sign for pages, such as CHF. Otherwise as the table shows it, or as is usual at its coordinates

cleaning:
  nominal_share: 0.01 # under this share of the median price, a sale is a transfer
  copy_correlation: 0.995 # a column that ranks homes this much like the target is a copy of it
  price_correlation: 0.95 # and this much, with values of the target's size, another price for the same deal
  named_price_correlation: 0.6 # this much suffices when it is named like one: list price, appraisal, loan
  formula_share: 0.2 # columns that give the price almost exactly on this share of rows give it away
  text_correlation: 0.9 # a number in a text that ranks homes this much like the price states it

seed: 0
seeds: { by_rows: { 500: 4, 3000: 1 } } # each learner with any randomness is the mean of this many fits
device: auto # cuda tries the GPU for each booster
gpu_rows: 100000 # auto does so from this many sales; on fewer, a GPU spends its time waiting

validation:
  scheme: auto # forward when there is a sale date, else kfold
  folds: { by_rows: { 2000: 5, 3500: 3 } }
  forward_rows: 50 # with fewer sales, the first folds would learn from next to nothing
  forward_folds: { by_rows: { 1000: 4, 4000: 2, 8000: 1 } }
  forward_share: { by_rows: { 1000: 0.5, 10000: 0.15, 200000: 0.06 } } # the latest sales that are validated; the rest are only learned from
  placeholder_homes: 5 # a photo shared by this many homes is a placeholder, and links none of them
  inner_folds: 5 # within a fold's training rows, for encodings, pruning and early stopping

features:
  domain:
    enabled: true
    columns: {} # MEANING: COLUMN, where your names are not the usual ones; see docs/features.md
  formulas: {} # NAME: arithmetic on numeric columns, such as "sqft_living / (bedrooms + 1)"
  columns:
    skew: 0.75 # a number with more skew than this, and no negative value, is taken as log1p
    rarely_empty: 0.05 # a column empty on fewer rows than this share teaches nothing of what an empty cell means
  postcode_areas: true # a postcode less its last characters, so that thin ones borrow from their wider area
  wild_targets: # pulled in for learning, never for scoring
    enabled: true
    spreads: 6 # a target this many robust standard deviations from a ridge's value is wild
    least_error: 0.7 # if it is also this far off: on the log scale, a factor of 2
  market:
    enabled: true
    least_sales: 50 # fewer cannot tell the market from the homes that happened to sell
    trend_years: 1.0 # a trend is carried forward, fading by 63% in this time
  neighbours:
    enabled: true
    counts: [5, 15, 40] # the nearest sales that are averaged
    streets_a_year: 0.1 # a sale a year older counts as this much further away, in short local distances
  history:
    enabled: true
    least_days: 30 # a home's earlier sale must be this much earlier; otherwise it may be the same deal
  cohorts: # homes that share a number or a label, as those of one building or block do
    enabled: true
    most: 4
    least_gain: 0.003 # of the error that is left, out of fold
    least_z: 2.5 # standard errors of that gain
  words: # TF-IDF of each text column
    enabled: true
    terms: 60000 # words and pairs of words
    components: 256
  target_encoding:
    enabled: true
    smoothing: 10 # a level counts this many average homes besides its own
    least_homes: 3 # a rarer level is average: in a level of two, each would be told the other's price
  id_neighbours:
    enabled: false # ids are often handed out in price order, which leaks it. true, or auto where close ids have like targets
    k: 5
    weights: plain # or distance
    least_z: 4 # standard errors of autocorrelation; chance passes 4 once in 30,000 times
    margin: 0.05 # further outside the training ids than this share of their range, it is missing
  embeddings:
    leave_out: [] # "photos", "texts", an encoder or a text column
    photo_components: 10 # principal components that are candidates for the trees
    text_components: 20
    keep: 3 # those most correlated with the out-of-fold errors of a ridge on the columns
    whole_components: 256 # what regularised models see of a whole embedding; 0 leaves only the kept components
    least_gain: 0.002 # a block must explain this share of that ridge's error, out of fold; below 0 keeps every block
    agreement: true # CLIP's cosine between a listing's photos and each of its texts
  polynomial:
    enabled: false # trees find interactions themselves
    columns: 6 # the numbers most correlated with the target
    degree: 2

# `params` go to the library under its own names. `huber` makes a booster's loss linear beyond that many typical errors,
# so that sales that were not at market pull less. `weight` is a learner's share of the mean, and 0 leaves it out.
learners:
  - name: lightgbm
    type: lightgbm
    params: # random trees, small where sales are few. Slow learning repays its time only on some tens of thousands
      n_estimators: { by_rows: { 300: 400, 10000: 700, 25000: 2000, 200000: 1100 } }
      learning_rate: { by_rows: { 1000: 0.04, 10000: 0.08, 25000: 0.04, 200000: 0.1 } }
      num_leaves: { by_rows: { 1000: 8, 10000: 24, 200000: 63 } }
      min_child_samples: 8
      colsample_bytree: 0.35
      max_bin: 127
      extra_trees: true
    huber: { by_rows: { 1000: 2.0, 10000: 0.8 } }
  - name: plain_lightgbm
    type: lightgbm
    plain: true # it has the columns, labels and prices as they are, and so errs otherwise than the rest
    params:
      n_estimators: { by_rows: { 300: 200, 10000: 500, 100000: 900 } }
      learning_rate: { by_rows: { 1000: 0.05, 10000: 0.07, 100000: 0.12 } }
      num_leaves: { by_rows: { 500: 6, 3000: 24, 200000: 48 } }
      min_child_samples: 10
      colsample_bytree: 0.5
      max_bin: 127
      cat_smooth: 20
      min_data_per_group: 20
    huber: 1.3
    weight: { by_rows: { 500: 0.3, 2500: 1.0, 40000: 1.0, 200000: 0.5 } }
  - name: catboost
    type: catboost
    params: { iterations: 400, learning_rate: 0.06, depth: 5, rsm: 0.3, border_count: 48 }
    native_categories: false # true lets CatBoost encode categories itself, at many times the cost
    weight: { by_rows: { 1000: 1.0, 2000: 0.0 } } # on more sales it adds time and no accuracy
  - name: gp
    type: gaussian_process
    params: { neighbours: { by_rows: { 10000: 550, 200000: 800 } }, trees: { by_rows: { 5000: 100, 100000: 400 } } }
    weight: { by_rows: { 500: 1.0, 2500: 1.5, 40000: 1.5, 200000: 3.0 } }
  - name: ridge
    type: ridge
    params: { alpha: auto } # by generalised cross-validation
    weight: { by_rows: { 500: 1.0, 2500: 0.2 } }

combiner:
  type: auto # the simplest of the candidates, unless validation shows another to be better; or one by name
  scale: log # or price. A target on the plain scale is always combined as it is
  candidates: [mean, weighted] # ridge, triad and mlp can leave the range of their learners, so they are not among them
  tie: 0.002 # within this share of the best score, the simpler combiner wins
  evidence: 2 # and also unless the other is ahead by this many standard errors
  ridge:
    alpha: 0.1
    positive: true # negative weights on learners this alike are noise
  triad:
    metric: auto # the target's
    step: 0.005
    iterations: 500
  mlp: { hidden: 8, alpha: 1.0, iterations: 200 }

ranges:
  coverage: 0.9 # how often the actual value should fall from low to high
  grades: [0.1, 0.15, 0.22] # the largest forecast standard deviation, on the learners' scale, for A, B and C
  far_years: 1.0 # a date further than this past the last training sale is flagged
  far_km: 30 # a home further than this from every training sale gets no value. Where sales are sparse, it is more

comparables: # how unlike a sale is made by each of these, as a share of the price
  street: 0.03 # the typical distance to the twentieth nearest address
  year: 0.08
