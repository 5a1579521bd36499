"""The table's rows: ways to damage images, each with its true mask where it has one."""

CORRUPTIONS = {
    "none": "corruptions.base:Clean",
    "compose": "corruptions.base:Compose",
    "impulse": "corruptions.noise:Impulse",
    "random-impulse": "corruptions.noise:RandomImpulse",
    "gaussian": "corruptions.noise:Gaussian",
    "block": "corruptions.occlusion:Block",
    "mesh": "corruptions.occlusion:Mesh",
    "blocks": "corruptions.rectangles:Blocks",
    "patch": "corruptions.rectangles:Patch",
    "stripes": "corruptions.lines:Stripes",
    "dead-rows": "corruptions.lines:DeadRows",
    "scribbles": "corruptions.lines:Scribbles",
    "blur": "corruptions.camera:Blur",
    "brightness": "corruptions.camera:Brightness",
    "contrast": "corruptions.camera:Contrast",
    "shift": "corruptions.camera:Shift",
}
