# Multiple-choice questions with the paper's five variants.
# Add `--set model.blind=true` to learn what the text alone achieves.
#
#   deixis run examples/scienceqa.yaml --set data.path=path/to/scienceqa
data:
  use: scienceqa
  path: scienceqa
model:
  backbone: dual-encoder
  head: choice
train: {epochs: 20, batch_size: 32, lr: 3e-4}
sweep:
  model.residual:
    - none
    - vanilla
    - {use: mures, modalities: [vision]}
    - {use: mures, modalities: [language]}
    - {use: mures, modalities: [vision, language]}
