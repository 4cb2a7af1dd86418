# Table 4, ScienceQA. `path` is the folder with problems.json, pid_splits.json and images/.
#   deixis run examples/paper/scienceqa.yaml --set data.path=/data/scienceqa
data: {use: scienceqa, path: scienceqa}
model: {head: choice}
train: {epochs: 20, batch_size: 32, lr: 1e-5, seed: 42, weight_decay: 0.01, t_mult: 2}
sweep:
  model.backbone: [clip, vilt, visualbert, dual-encoder]
  model.residual:
    - none
    - vanilla
    - {use: mures, modalities: [vision]}
    - {use: mures, modalities: [language]}
    - {use: mures, modalities: [vision, language]}
  train.t_0: [2, 4, 6] # the paper names all three; `--set train.t_0=4` keeps one
