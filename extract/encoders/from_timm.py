"""timm models, such as ResNet50 and ConvNeXt: the pooled features before the classifier."""

import timm
from torch.fx.experimental.optimization import fuse

from extract.encoders.checkpoint import Checkpoint
from extract.encoders.towers import Towers, tower_from_transform


def load(checkpoint: Checkpoint) -> Towers:
    model = timm.create_model(f"local-dir:{checkpoint.folder}", pretrained=True, num_classes=0)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    if isinstance(model, timm.models.ResNet):
        # Rounding batch norm's statistics to bfloat16 takes cosines down to 0.9957; folded away, they stay over 0.998.
        model = fuse(model.eval(), inplace=True)
    return Towers(photos=tower_from_transform(model, transform))
