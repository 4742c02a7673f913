// Gaussian splats on a GPU. `blot` draws one quad for each, nearest first, under what is already in
// the layer, and is tested against the meshes' depth. `lay` puts the layer over the finished picture.

@group(1) @binding(0) var layer: texture_2d<f32>;

struct Blot {
    @builtin(position) clip: vec4f,
    @location(0) offset: vec2f,
    @location(1) @interpolate(flat) shape: vec3f,
    @location(2) @interpolate(flat) color: vec4f,
    @location(3) nearness: f32,
}

// The columns are those of blots.py.
@vertex
fn place_blot(
    @builtin(vertex_index) corner: u32, @location(0) centre: vec4f, @location(1) shape: vec4f,
    @location(2) extent: vec4f, @location(3) color: vec4f,
) -> Blot {
    let way = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 2.0 - 1.0;
    let pixel = clamp(centre.xy + way * extent.zw, vec2f(0.0), view.size.xy);
    let ndc = pixel * view.size.zw * 2.0 - 1.0;
    let offset = pixel - centre.xy;
    let nearness = centre.z + dot(extent.xy, offset);
    return Blot(vec4f(ndc.x, -ndc.y, 0.5, 1.0), offset, shape.xyz, vec4f(color.rgb, centre.w), nearness);
}

struct Blended {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn blot(in: Blot) -> Blended {
    let d = in.offset;
    let alpha = min(in.color.a * exp(-dot(in.shape, vec3f(d.x * d.x, d.x * d.y, d.y * d.y))), 0.99);
    if alpha < 1.0 / 255.0 {
        discard;
    }
    return Blended(vec4f(in.color.rgb, 1.0) * alpha, saturate(in.nearness * NEAR_M));
}

@fragment
fn lay(@builtin(position) clip: vec4f) -> @location(0) vec4f {
    return textureLoad(layer, vec2i(clip.xy), 0);
}
