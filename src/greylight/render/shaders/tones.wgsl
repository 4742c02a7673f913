// What the upscaler is told of a surface, in four bytes. `looks/upscale/tones.py` says the same.
// Reads the small frame's shaded blocks, for the way that its light leans.

@group(0) @binding(7) var shaded: texture_2d<u32>;

const LEAN_STEP = 4.0 / 511.0;  // as `pack_shading` stores it
const SIGNED_BY = vec3f(0.45, 0.8, 0.39);

// rgb: the root of how much of the light on its plane a point sends back, bumps and all.
// a: a signature of the plane and the depth, which jumps from one surface to the next.
fn tone(surface: Surface, block: vec2i) -> vec4f {
    var share = 1.0 - surface.metallic;
    if DETAILED {
        let word = textureLoad(shaded, block, 0).w;
        let lean = (vec3f(bits(word, 0u, 10u), bits(word, 10u, 10u), bits(word, 20u, 10u)) - 511.0) * LEAN_STEP;
        share *= max(1.0 + dot(lean, surface.normal - surface.plane), 0.1);
    }
    // A float's bits are nearly its logarithm. This runs up and down once in two doublings.
    let zigzag = abs(unit_bits(bitcast<u32>(surface.depth), 8u, 16u) - 0.5);
    let signature = 0.35 + 0.28 * dot(surface.plane, SIGNED_BY) + 0.6 * zigzag;
    return vec4f(sqrt(surface.albedo * share), signature);
}
