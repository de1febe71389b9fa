"""Checkpoints with seeded random weights, in each library's real file layout. For tests and speed checks only.

`small` gives a toy of the same family; otherwise it is the default encoder's own architecture.
"""

import io
import json
from pathlib import Path

import torch
from safetensors.torch import save_file

from scripts.town import town_listings
from shared.store.prompts import PROMPTS

_TOY_TEXT = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


def _start(folder: Path, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(seed)


def timm_checkpoint(folder: Path, architecture: str, seed: int = 0) -> Path:
    import timm

    _start(folder, seed)
    # As initialised for training, residual branches are switched off, and a fault in them would not show.
    model = timm.create_model(
        architecture, **{"zero_init_last": False} if "resnet" in architecture else {"ls_init_value": 0.1}
    )
    with torch.no_grad():
        for module in model.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = 1.0
        model.train()(torch.randn(4, *model.pretrained_cfg["input_size"]))  # sets batch norm's statistics
    config = {
        "architecture": architecture.partition(".")[0],
        "num_classes": 1000,
        "pretrained_cfg": model.pretrained_cfg,
    }
    (folder / "config.json").write_text(json.dumps(config))
    save_file(model.state_dict(), folder / "model.safetensors")
    return folder


def clip_checkpoint(folder: Path, *, small: bool, seed: int = 0) -> Path:
    import open_clip

    _start(folder, seed)
    config = open_clip.get_model_config("ViT-B-32-quickgelu")
    if small:
        config["embed_dim"] = 24
        config["vision_cfg"] |= {"image_size": 64, "patch_size": 16, "width": 64, "layers": 2}
        config["text_cfg"] |= {"width": 32, "heads": 2, "layers": 2}
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    save_file(open_clip.CLIP(**config).state_dict(), folder / "open_clip_model.safetensors")
    return folder


def siglip_checkpoint(folder: Path, *, small: bool, seed: int = 0) -> Path:
    """As SigLIP 2 is published: a photo is squeezed whole, and a text is padded and has no mask."""
    import tokenizers
    import transformers

    _start(folder, seed)
    words = ["<pad>", "<unk>", *sorted({word for prompt in PROMPTS for word in prompt.split()})]
    splitter = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=splitter, pad_token="<pad>", unk_token="<unk>", model_input_names=["input_ids"]
    )
    tokenizer.save_pretrained(folder)
    side = 64 if small else 224
    processor = {"image_processor_type": "SiglipImageProcessor", "resample": 2, "size": {"height": side, "width": side}}
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    shape = _TOY_TEXT if small else {}
    text = shape | {"vocab_size": len(words), "pad_token_id": 0, "bos_token_id": None, "eos_token_id": None}
    config = transformers.SiglipConfig(text_config=text, vision_config=shape | {"image_size": side})
    transformers.SiglipModel(config).save_pretrained(folder)
    return folder


def bert_checkpoint(folder: Path, *, small: bool, seed: int = 0) -> Path:
    """As MiniLM is published."""
    import transformers

    _start(folder, seed)
    words = sorted(
        {word for title in town_listings(300)[0].title for word in title.lower().replace(",", " , ").split()}
    )
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    (folder / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": 256}))
    shape = _TOY_TEXT if small else {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **shape)).save_pretrained(folder)
    return folder


def deberta_checkpoint(folder: Path, *, small: bool, seed: int = 0) -> Path:
    """As DeBERTa-v3 is published: a float16 pytorch_model.bin with a prefix and a spare head, and only spm.model."""
    import sentencepiece
    import transformers

    _start(folder, seed)
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(town_listings(300)[0].title),
        model_writer=pieces,
        vocab_size=120,
        hard_vocab_limit=False,
        minloglevel=2,
        user_defined_symbols=["[MASK]"],
        **{f"{role}_id": at for at, role in enumerate(["pad", "bos", "eos", "unk"])},
        **{"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"},
    )
    (folder / "spm.model").write_bytes(pieces.getvalue())
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": False, "vocab_type": "spm"}))
    config = {
        "model_type": "deberta-v2",
        "vocab_size": 128,
        "relative_attention": True,
        "position_buckets": 256,
        "norm_rel_ebd": "layer_norm",
        "share_att_key": True,
        "pos_att_type": "p2c|c2p",
        "position_biased_input": False,
        "type_vocab_size": 0,
    }
    full = {"hidden_size": 768, "num_hidden_layers": 6, "num_attention_heads": 12, "intermediate_size": 3072}
    (folder / "config.json").write_text(json.dumps(config | (_TOY_TEXT if small else full)))
    model = transformers.AutoModel.from_config(transformers.AutoConfig.from_pretrained(folder))
    weights = {f"deberta.{name}": tensor.half() for name, tensor in model.state_dict().items()}
    torch.save(weights | {"mask_predictions.dense.bias": torch.zeros(4).half()}, folder / "pytorch_model.bin")
    return folder
