import pytest
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers

from deixis.inference import LoadedModel
from deixis.spec import load_spec

TEMPLATE = (
    "{% for message in messages %}{% for part in message.content %}"
    "{{ part.text or '<image>' }} {% endfor %}{% endfor %}"
)


def tiny_vlm(folder, template):
    """A LLaVA whose logits are all zero, so that it always says the first word it knows."""
    words = {"[250,500,750,1000]": 0, "[UNK]": 1, "<image>": 2, "</s>": 3}
    tokenizer = Tokenizer(models.WordLevel(words, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.LlavaProcessor(
        transformers.CLIPImageProcessor(size={"shortest_edge": 16}, crop_size=16),
        transformers.PreTrainedTokenizerFast(
            tokenizer_object=tokenizer, eos_token="</s>", additional_special_tokens=["<image>"]
        ),
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=template,
    ).save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.LlavaConfig(
        vision_config=transformers.CLIPVisionConfig(
            **sizes, num_hidden_layers=2, image_size=16, patch_size=8
        ),
        text_config=transformers.LlamaConfig(**sizes, num_hidden_layers=1, vocab_size=len(words)),
        image_token_index=2,
    )
    model = transformers.LlavaForConditionalGeneration(config)
    torch.nn.init.zeros_(model.lm_head.weight)
    model.generation_config.forced_eos_token_id = words["</s>"]
    model.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(
    ("template", "precision"), [(TEMPLATE, "auto"), (None, "bfloat16")], ids=["chat", "plain"]
)
def test_a_checkpoint_answers_in_this_process(tmp_path, addresses, template, precision):
    model = {"use": "vlm", "model": tiny_vlm(tmp_path, template), "family": "thousandths"}
    spec = {"model": model | {"max_tokens": 2}, "features": {"precision": precision}}
    loaded = LoadedModel(load_spec(spec).sections)
    answer = loaded.predict(Image.new("RGB", (200, 100)), "the <image> at [1, 2, 3, 4]")
    assert answer.box == (50, 50, 150, 100)
    assert addresses == []
