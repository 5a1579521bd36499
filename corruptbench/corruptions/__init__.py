"""The table's rows: ways to damage images, each with its true mask where it has one."""

CORRUPTIONS = {
    "none": "corruptions.base:Clean",
    "compose": "corruptions.base:Compose",
    "impulse": "corruptions.noise:Impulse",
    "block": "corruptions.occlusion:Block",
    "mesh": "corruptions.occlusion:Mesh",
}
