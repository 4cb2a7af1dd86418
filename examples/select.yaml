# Chooses among a detector's boxes, by the words and by pointing or gaze where the table has them.
# Add `--set train.epochs=0` to evaluate it untrained.
#
#   deixis run examples/select.yaml --set data.path=path/to/expressions.csv
data:
  use: table
  path: expressions.csv
model:
  backbone: owlvit
  head: select
sweep:
  train.seed: [1, 2, 3]
