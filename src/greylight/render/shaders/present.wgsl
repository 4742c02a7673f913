// From radiance to the picture: bloom, exposure and the film curve, then anti-aliasing.
// Reads the lit picture and the bloom. With LINEAR it leaves radiance as it is and only anti-aliases.
// GRADED adds the style's grade.

@group(0) @binding(1) var lit: texture_2d<f32>;
@group(0) @binding(2) var bloom: texture_2d<f32>;
@group(0) @binding(3) var smooth_sampler: sampler;

// A toe, a straight part and a long shoulder. Bright colours leak into the other channels, so
// they burn towards white as on film. The result is already encoded for the display: a square root
// inside the curve costs a software rasteriser far less than an sRGB target does.
fn film(light: vec3f) -> vec3f {
    let x = light + (light.r + light.g + light.b) * 0.012;
    return sqrt(x * (x + 0.05) / (x * (x + 0.38) + 0.07));
}

fn glow_at(pixel: vec2f) -> vec3f {
    if LINEAR {
        return vec3f(0.0);
    }
    return textureSampleLevel(bloom, smooth_sampler, pixel * view.size.zw, 0.0).rgb;
}

// A protected pixel, marked by its alpha, takes nothing from its neighbours or from the style.
fn develop(texel: vec4f, glow: vec3f) -> vec3f {
    if LINEAR {
        return texel.rgb;
    }
    var styled = mix(texel.rgb, glow, view.plain_sun_lux.w) * view.eye.w;
    if GRADED {
        let grey = vec3f(dot(styled, vec3f(0.21, 0.72, 0.07)));
        styled = max(mix(grey, styled, view.tint.w), vec3f(0.0)) * view.tint.rgb + view.shadows.rgb;
    }
    let shown = film(select(styled, texel.rgb * view.to_sun.w, texel.a > 0.5));
    if GRADED {
        let steeper = shown * (1.0 - shown) * (2.0 * shown - 0.8) * view.shadows.w;
        return select(shown + steeper, shown, texel.a > 0.5);
    }
    return shown;
}

@fragment
fn present(@builtin(position) clip: vec4f) -> @location(0) vec4f {
    let texel = textureLoad(lit, vec2i(clip.xy), 0);
    return vec4f(develop(texel, glow_at(clip.xy)), texel.a);
}

// Anti-aliasing redraws the mesh's own edges as lines. The line's equation says exactly how much
// of each pixel on it lies across the edge, with no history and no guessing from colours.
struct Edge {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) line: vec3f,  // dot with (x, y, 1): pixels off it, along the minor axis
}

@vertex
fn place_edge(@location(0) end: vec3f, @location(1) line: vec3f) -> Edge {
    let ndc = end.xy * view.size.zw * 2.0 - 1.0;
    return Edge(vec4f(ndc.x, -ndc.y, end.z, 1.0), line);
}

@fragment
fn soften(in: Edge) -> @location(0) vec4f {
    let off = dot(in.line, vec3f(in.clip.xy, 1.0));
    let minor = select(vec2i(0, 1), vec2i(1, 0), in.line.x == 1.0);
    let pixel = vec2i(in.clip.xy);
    let across = clamp(pixel + minor * select(1, -1, off > 0.0), vec2i(0), vec2i(view.size.xy) - 1);
    let own = textureLoad(lit, pixel, 0);
    let glow = glow_at(in.clip.xy);
    let other = textureLoad(lit, across, 0);
    let blended = mix(develop(own, glow), develop(other, glow), max(0.5 - abs(off), 0.0));
    if own.a > other.a + 0.5 {  // a protected pixel may take only from another
        discard;
    }
    return vec4f(blended, own.a);
}
