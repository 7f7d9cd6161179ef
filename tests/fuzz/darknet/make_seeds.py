"""Writes the seeds of cfg_fuzz and weights_fuzz. Between them the cfgs use every section."""

import struct
from pathlib import Path

SEEDS = Path(__file__).resolve().parents[1] / "seeds"
NET = "[net] width=8 height=4 channels=4 "

# Spaces separate lines.
CFGS = {
    "convolutions": NET + "batch=2 subdivisions=1 policy=steps steps=1,2 scales=.1,.1 adam=1 "
    "[conv] filters=4 size=3 pad=1 batch_normalize=1 activation=mish groups=2 "
    "[conv] filters=4 size=3 pad=1 batch_normalize=1 groups=2 dilation=2 share_index=-1 "
    "[conv] filters=2 size=1 stride_x=2 stride_y=1 antialiasing=1 xnor=1 flipped=1 dontload=0 "
    "[conv] filters=3 size=2 padding=1 binary=1 activation=normalize_channels stopbackward=0 "
    "[deconv] filters=2 size=4 stride=2 padding=1 [local] filters=2 size=3 stride=2 pad=1 [cost]",
    "pools": NET + "[crop] crop_width=6 crop_height=4 flip=1 [max] size=3 stride=1 padding=2 "
    "[max] maxpool_depth=1 out_channels=3 antialiasing=2 [local_avg] size=2 stride=1 "
    "[upsample] stride=2 scale=.5 [upsample] stride=-2 [lrn] size=3 [l2norm] [batchnorm] [avg] "
    "[dropout] probability=.5 [activation] activation=elu [logistic] [cost] type=sse",
    "joins": NET + "[conv] filters=4 [conv] filters=8 [route] layers=-1,0 groups=2 group_id=1 "
    "[shortcut] from=0,1 weights_type=per_channel weights_normalization=softmax [avg] "
    "[scale_channels] from=-2 scale_wh=0 [sam] from=2 [reorg3d] stride=2 reverse=0 "
    "[route] layers=-1,0 [connected] output=6 batch_normalize=1 [softmax] groups=2 temperature=2",
    "reorgs": NET + "[conv] filters=4 [reorg] stride=2 [shortcut] from=0 alpha=.5 beta=2 "
    "[reorg] stride=2 reverse=1 [shortcut] from=1 [reorg] flatten=1 [reorg] extra=1 [cost]",
    "recurrent": NET + "batch=2 time_steps=2 [crnn] hidden=2 output=2 size=3 pad=1 shortcut=1 "
    "[rnn] output=3 hidden=3 logistic=1 batch_normalize=1 [gru] output=2 [lstm] output=2 [cost]",
    "yolo": NET + "[conv] filters=12 [yolo] mask=0,2 anchors=1,2,3,3,5,4 num=3 classes=1 "
    "scale_x_y=1.2 new_coords=0 iou_loss=ciou nms_kind=diounms random=1 [route] layers=0 "
    "[contrastive] classes=1 yolo_layer=1 "
    "[conv] filters=10 [Gaussian_yolo] mask=0 anchors=1,2 num=1 classes=1",
    "older-heads": NET + "[conv] filters=5 [iseg] classes=2 ids=3 [conn] output=28 "
    "[detection] side=2 num=1 classes=2 coords=4 softmax=1 sqrt=1",
    "trees": NET + "[conv] filters=8 [region] anchors=1,2 num=1 classes=3 coords=4 softmax=1 "
    "tree=tree [conn] output=3 [softmax] tree=tree ==== a\t-1 b\t0 c\t0",
}

# The header, and how many values that fork needs: the whole, or the first layer's.
WEIGHTS = {
    "pjreddie": (struct.pack("<3iq", 0, 2, 0, 9), 49),
    "alexeyab": (struct.pack("<3iq", 0, 2, 5, 9), 51),
    "old": (struct.pack("<4i", 0, 1, 0, 9), 51),
    "transposed": (struct.pack("<4i", 0, 1001, 0, 9), 49),
    "backbone": (struct.pack("<3iq", 0, 2, 0, 9), 10),
}


def write(fuzzer, name, data):
    (SEEDS / fuzzer).mkdir(exist_ok=True)
    (SEEDS / fuzzer / name).write_bytes(data)


if __name__ == "__main__":
    for name, text in CFGS.items():
        write("cfg_fuzz", name, text.replace(" ", "\n").encode())
    for name, (header, count) in WEIGHTS.items():
        write("weights_fuzz", name, header + struct.pack("<f", 0.5) * count)
