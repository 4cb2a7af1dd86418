# Table 4, A-OKVQA. Its test answers are not public, so this scores the val split, and picks the
# checkpoint on a fifth of train. For a submission, add `--set data.val=val --set data.test=test`.
#   deixis run examples/paper/aokvqa.yaml --set data.path=/data/aokvqa --set data.images=/data/coco
data: {use: aokvqa, path: aokvqa, train: train, val: null, test: val}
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
