# Table 3, Refer360. The released archives have not been tried: list their canonical frames in a
# table, and name its columns with `columns` if they differ (see docs/how-to/datasets.md).
#   deixis run examples/paper/refer360.yaml --set data.path=/data/refer360/samples.csv
data: {use: table, path: refer360/samples.csv}
model: {head: box}
train: {epochs: 10, seed: 33, weight_decay: 0.01, t_mult: 2}
sweep:
  model.backbone, train.lr, train.batch_size:
    - [clip, 3e-6, 32]
    - [vilt, 3e-5, 32]
    - [blip2, 3e-6, 2]
    - [dual-encoder, 3e-5, 32]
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
