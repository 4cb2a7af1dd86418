# Table 3, CAESAR-PRO. The released archives have not been tried: list their images in a table,
# and name its columns with `columns` if they differ (see docs/how-to/datasets.md).
#   deixis run examples/paper/caesar-pro.yaml --set data.path=/data/caesar-pro/samples.csv
data: {use: table, path: caesar-pro/samples.csv}
model: {head: box}
train: {epochs: 25, batch_size: 32, seed: 33, weight_decay: 0.01, t_mult: 2}
sweep:
  model.backbone, train.lr:
    - [clip, 3e-6]
    - [vilt, 3e-5]
    - [dual-encoder, 3e-5]
  model.residual:
    - none
    - vanilla
    - {use: mures, modalities: [vision]}
    - {use: mures, modalities: [language]}
    - {use: mures, modalities: [vision, language]}
  train.t_0: [2, 4, 6] # the paper names all three; `--set train.t_0=4` keeps one
  exclude: # left blank in the paper
    - {model.backbone: vilt, model.residual: {modalities: [vision]}}
    - {model.backbone: vilt, model.residual: {modalities: [language]}}
