// Tones at the small frame's own size, from its G-buffer. And what is drawn over tones of both
// sizes: the bodies of lamps, and a mark on what is protected.

@fragment
fn tone_gbuffer(@builtin(position) clip: vec4f) -> @location(0) vec4f {
    let surface = unpack_surface(textureLoad(gbuffer, vec2i(clip.xy), 0));
    return select(vec4f(0.0), tone(surface, vec2i(clip.xy * 0.5)), surface.depth > 0.0);
}

// As `place_body`, for a target of twice the view's size.
@vertex
fn place_fine_body(@location(0) position: vec3f, @location(1) normal: vec3f, @location(5) emissive: vec4f) -> Varyings {
    return swollen(position - view.eye.xyz, normal, emissive, 0.65);
}

@fragment
fn tone_body(in: Varyings) -> @location(0) vec4f {
    let light = body_glow(in) * view.eye.w;
    return vec4f(light / (light + 1.0), 0.0);
}

@vertex
fn place_point(@location(0) point: vec4f) -> @builtin(position) vec4f {
    return project(point.xyz);
}

// No signature reaches 1.
@fragment
fn mark() -> @location(0) vec4f {
    return vec4f(0.0, 0.0, 0.0, 1.0);
}
