// Tones at twice the small frame's size, straight from the mesh: a G-buffer pass with a quarter of
// the bytes, and no light. Four pixels across share a shaded block.

@fragment
fn tone_bare(in: Varyings) -> @location(0) vec4f {
    let color = in.color * own_texel(in);
    let surface = bare_surface(in, color.rgb);
    if is_hole(in, color.a) {
        discard;
    }
    return tone(surface, vec2i(in.clip.xy * 0.25));
}

@fragment
fn tone_dressed(in: Varyings, dress: Dress) -> @location(0) vec4f {
    return tone(dressed_surface(in, dress), vec2i(in.clip.xy * 0.25));
}
