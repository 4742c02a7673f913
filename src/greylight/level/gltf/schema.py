"""The parts of glTF's JSON that we read, typed so that a wrong value is reported with its path."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

Whole = Annotated[int, Meta(ge=0, le=2**53)]
Two = tuple[float, float]
Three = tuple[float, float, float]
Four = tuple[float, float, float, float]
Color = Annotated[list[float], Meta(min_length=3, max_length=4)]  # exporters mix the two up
ComponentType = Literal[5120, 5121, 5122, 5123, 5124, 5125, 5126]


class Part(Struct, rename="camel", kw_only=True):
    """Fields take glTF's camelCase names; unknown ones are ignored."""


class Extensions(Struct, kw_only=True):
    """Fields are named exactly as the extensions are."""


class Buffer(Part):
    byte_length: int = 0
    uri: str | None = None


class Meshopt(Part):
    buffer: Whole
    byte_length: Whole
    byte_stride: Annotated[int, Meta(ge=1, le=256)]
    count: Whole
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byte_offset: Whole = 0
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class ViewExtensions(Extensions):
    EXT_meshopt_compression: Meshopt | None = None
    KHR_meshopt_compression: Meshopt | None = None


class BufferView(Part):
    buffer: Whole
    byte_length: Whole
    byte_offset: Whole = 0
    byte_stride: Whole = 0
    extensions: ViewExtensions = field(default_factory=ViewExtensions)


class SparseData(Part):
    buffer_view: Whole
    byte_offset: Whole = 0
    component_type: Literal[5121, 5123, 5125] = 5125  # of the indices


class Sparse(Part):
    count: Whole
    indices: SparseData
    values: SparseData


class Accessor(Part):
    component_type: ComponentType
    count: Whole
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    buffer_view: Whole | None = None
    byte_offset: Whole = 0
    normalized: bool = False
    sparse: Sparse | None = None
    min: Any = None  # only ever a clue that a file is half written, so not checked
    max: Any = None


class Image(Part):
    name: str = ""
    uri: str | None = None
    buffer_view: Whole | None = None


class Sampler(Part):
    wrap_s: int = 10497
    wrap_t: int = 10497


class Source(Part):
    source: Whole | None = None


class TextureExtensions(Extensions):
    EXT_texture_webp: Source = field(default_factory=Source)
    EXT_texture_avif: Source = field(default_factory=Source)
    KHR_texture_basisu: Source = field(default_factory=Source)


class Texture(Part):
    sampler: int = -1  # some exporters write -1 for none
    source: int = -1
    extensions: TextureExtensions = field(default_factory=TextureExtensions)


class TextureTransform(Part):
    offset: Two = (0.0, 0.0)
    rotation: Annotated[float, Meta(ge=-1e6, le=1e6)] = 0.0
    scale: Two = (1.0, 1.0)
    tex_coord: Whole | None = None


class UseExtensions(Extensions):
    KHR_texture_transform: TextureTransform = field(default_factory=TextureTransform)


class TextureUse(Part):
    index: int
    tex_coord: int = 0
    extensions: UseExtensions = field(default_factory=UseExtensions)


class MetalRoughness(Part):
    base_color_factor: Color = field(default_factory=lambda: [1.0] * 4)
    base_color_texture: TextureUse | None = None
    metallic_factor: float = 1.0
    roughness_factor: float = 1.0
    metallic_roughness_texture: TextureUse | None = None


class SpecularGlossiness(Part):
    diffuse_factor: Color = field(default_factory=lambda: [1.0] * 4)
    diffuse_texture: TextureUse | None = None
    glossiness_factor: float = 1.0
    specular_glossiness_texture: TextureUse | None = None


class EmissiveStrength(Part):
    emissive_strength: float = 1.0


class Transmission(Part):
    transmission_factor: float = 0.0


class MaterialExtensions(Extensions):
    KHR_materials_emissive_strength: EmissiveStrength = field(default_factory=EmissiveStrength)
    KHR_materials_transmission: Transmission = field(default_factory=Transmission)
    KHR_materials_pbrSpecularGlossiness: SpecularGlossiness | None = None
    KHR_materials_unlit: Part | None = None


class Material(Part):
    name: str = ""
    pbr_metallic_roughness: MetalRoughness = field(default_factory=MetalRoughness)
    normal_texture: TextureUse | None = None
    emissive_factor: Color = field(default_factory=lambda: [0.0] * 3)
    emissive_texture: TextureUse | None = None
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: float = 0.5
    extensions: MaterialExtensions = field(default_factory=MaterialExtensions)


class Draco(Part):
    buffer_view: Whole
    attributes: dict[str, Whole]


class PrimitiveExtensions(Extensions):
    KHR_draco_mesh_compression: Draco | None = None


class Primitive(Part):
    attributes: dict[str, Whole]
    indices: Whole | None = None
    material: int = -1
    mode: Annotated[int, Meta(ge=0, le=6)] = 4
    targets: list[dict[str, Whole]] = []
    extensions: PrimitiveExtensions = field(default_factory=PrimitiveExtensions)


class Mesh(Part):
    name: str = ""
    primitives: list[Primitive] = []
    weights: list[float] = []


class Skin(Part):
    joints: Annotated[list[Whole], Meta(min_length=1)]
    inverse_bind_matrices: Whole | None = None


class LightUse(Part):
    light: Whole


class Instancing(Part):
    attributes: dict[str, Whole] = {}


class Visibility(Part):
    visible: bool = True


class NodeExtensions(Extensions):
    KHR_lights_punctual: LightUse | None = None
    KHR_node_visibility: Visibility = field(default_factory=Visibility)
    EXT_mesh_gpu_instancing: Instancing = field(default_factory=Instancing)


class Node(Part):
    name: str = ""
    children: list[Whole] = []
    mesh: Whole | None = None
    skin: Whole | None = None
    weights: list[float] = []
    matrix: Annotated[list[float], Meta(min_length=16, max_length=16)] | None = None
    translation: Three = (0.0, 0.0, 0.0)
    rotation: Four = (0.0, 0.0, 0.0, 1.0)
    scale: Three = (1.0, 1.0, 1.0)
    extensions: NodeExtensions = field(default_factory=NodeExtensions)
    extras: Any = None


class Scene(Part):
    nodes: list[Whole] = []
    extras: Any = None


class Spot(Part):
    inner_cone_angle: float = 0.0
    outer_cone_angle: float = 0.7853981633974483


class Light(Part):
    type: str
    name: str = ""
    color: Color = field(default_factory=lambda: [1.0] * 3)
    intensity: float = 1.0
    spot: Spot = field(default_factory=Spot)


class Lights(Part):
    lights: list[Light] = []


class RootExtensions(Extensions):
    KHR_lights_punctual: Lights = field(default_factory=Lights)


class Asset(Part):
    generator: str = ""
    copyright: Any = None


class Gltf(Part):
    asset: Asset
    scene: Whole = 0
    scenes: list[Scene] = []
    nodes: list[Node] = []
    meshes: list[Mesh] = []
    skins: list[Skin] = []
    materials: list[Material] = []
    textures: list[Texture] = []
    samplers: list[Sampler] = []
    images: list[Image] = []
    accessors: list[Accessor] = []
    buffer_views: list[BufferView] = []
    buffers: list[Buffer] = []
    animations: list[Part] = []
    extensions_used: list[str] = []
    extensions_required: list[str] = []
    extensions: RootExtensions = field(default_factory=RootExtensions)
