"""timm models, such as ResNet50 and ConvNeXt: the pooled features before the classifier."""

import timm

from extract.encoders.checkpoint import Checkpoint
from extract.encoders.towers import Towers, tower_from_transform


def load(checkpoint: Checkpoint) -> Towers:
    model = timm.create_model(f"local-dir:{checkpoint.folder}", pretrained=True, num_classes=0)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    tower = tower_from_transform(model, transform)
    tower.network.bears_bfloat16 = not isinstance(model, timm.models.ResNet)  # until `optimise_timm` mends it
    return Towers(photos=tower)
