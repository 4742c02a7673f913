// What is drawn over the lit picture, tested against the G-buffer's depth: protected objects,
// glowing surfaces and their reflections, bullet marks and glass.
// Each reads its own triangles and blends into radiance.

@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var picture_sampler: sampler;

const MARK_RADIUS_M = 0.06;
const MOTTLE = 6.0;  // stops of glow for each unit that a normal tilts
const MIRROR_STEP_M = 0.2;  // a kerb mirrors as if it were the street

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec4f,
    @location(3) uv: vec2f,
    @location(4) @interpolate(flat) finish: vec3u,
    @location(5) @interpolate(flat) emissive: vec4f,  // w: 1 on protected objects, which take no fog
}

@vertex
fn place(
    @location(0) position: vec3f, @location(1) normal: vec3f, @location(2) uv: vec2f, @location(3) color: vec4f,
    @location(4) finish: vec3u, @location(5) emissive: vec4f, @location(6) shift: vec4f,
) -> Varyings {
    let from_eye = position + (shift.xyz - view.eye.xyz);
    return Varyings(project(from_eye), from_eye, normal, color, uv, finish, emissive);
}

// Every look runs this same pipeline on the same inputs, so these pixels agree to the bit.
@fragment
fn protect(in: Varyings) -> @location(0) vec4f {
    let texel = textureLoad(gbuffer, vec2i(in.clip.xy), 0);
    if id_of(texel) != in.finish.z {  // another surface at the very same depth was drawn first
        discard;
    }
    let surface = unpack_surface(texel);
    let ambient = vec3f(view.sun_lux.w);
    let shading = shade(surface, pixel_ray(in.clip.xy) * surface.depth, view.plain_sun_lux.rgb, ambient, ambient);
    return vec4f(radiance_of(surface, shading), 1.0);
}

@fragment
fn glow(in: Varyings) -> @location(0) vec4f {
    // A liquid's glow is mottled by its ripples, or lava would be one flat colour.
    let surface = unpack_surface(textureLoad(gbuffer, vec2i(in.clip.xy), 0));
    let tilt = dot(surface.normal - surface.plane, vec3f(MOTTLE)) * f32(in.finish.y & 1u);
    let emitted = in.emissive.rgb * textureSample(picture, picture_sampler, in.uv).rgb * exp2(clamp(tilt, -3.0, 1.0));
    return vec4f(emitted * (1.0 - haze(in.position) * (1.0 - in.emissive.w)), 0.0);
}

// A neon tube thinner than a pixel would break up into sparks. So a lamp's body is swollen to a
// least width on screen and dimmed to match. `emissive.w` holds minus its radius.
fn swollen(from_eye: vec3f, normal: vec3f, emissive: vec4f, pixels: f32) -> Varyings {
    let radius = -emissive.w;
    let least = pixels * max(dot(from_eye, view.forward.xyz), 0.0) * view.right.w * view.size.z;
    let drawn = max(radius, least);
    let position = from_eye + normal * (drawn - radius + 0.001);
    let dimmed = vec4f(emissive.rgb * (radius / drawn), 0.0);
    return Varyings(project(position), position, normal, vec4f(0.0), vec2f(0.0), vec3u(0u), dimmed);
}

// Brightest where the body faces the eye, and nothing from its far side.
fn body_glow(in: Varyings) -> vec3f {
    let facing = saturate(-dot(normalize(in.normal), normalize(in.position)));
    return in.emissive.rgb * min(facing * 1.6, 1.0) * (1.0 - haze(in.position));
}

@vertex
fn place_body(@location(0) position: vec3f, @location(1) normal: vec3f, @location(5) emissive: vec4f) -> Varyings {
    return swollen(position - view.eye.xyz, normal, emissive, 1.3);
}

@fragment
fn shine(in: Varyings) -> @location(0) vec4f {
    return vec4f(body_glow(in), 0.0);
}

// A lamp's body, upside down under its floor: the mirror rays are too few to find thin tubes.
// `floor` holds the floor's height in y, the lamp's number in w, and its light's offset in x and z.
@vertex
fn place_mirrored(
    @location(0) position: vec3f, @location(1) normal: vec3f, @location(5) emissive: vec4f, @location(6) floor: vec4f,
) -> Varyings {
    let from_eye = vec3f(position.x, 2.0 * floor.y - position.y, position.z) - view.eye.xyz;
    var out = swollen(from_eye, normal * vec3f(1.0, -1.0, 1.0), emissive, 2.2);
    out.color = floor;
    out.finish.x = u32(floor.w);
    return out;
}

// It shows where that floor is smooth and level, and the lamp's shadow map says that it is in sight.
@fragment
fn mirror(in: Varyings) -> @location(0) vec4f {
    let surface = unpack_surface(textureLoad(gbuffer, vec2i(in.clip.xy), 0));
    let position = pixel_ray(in.clip.xy) * surface.depth;
    let on_floor = surface.depth > 0.0 && position.y < 0.0 && abs(position.y + view.eye.y - in.color.y) < MIRROR_STEP_M;
    let sharp = smoothstep(0.985, 0.9995, surface.normal.y) * (1.0 - smoothstep(0.08, 0.45, surface.roughness));
    let seen = lamp_visibility(in.finish.x, position - lamps[in.finish.x].position.xyz, surface.plane, view.atlas);
    // A light is set out from its body because a board or a wall is behind that.
    let in_front = dot(position.xz - in.position.xz, in.color.xz) >= -0.01;
    let returned = lobe_albedo(surface, saturate(-normalize(in.position).y)) * sharp * seen * f32(in_front);
    return vec4f(select(vec3f(0.0), body_glow(in) * returned, on_floor), 0.0);
}

// Premultiplied. Glass borrows the indirect light of whatever stands behind it.
@fragment
fn glaze(in: Varyings) -> @location(0) vec4f {
    let color = in.color * textureSample(picture, picture_sampler, in.uv);
    let normal = normalize(in.normal) * select(1.0, -1.0, dot(in.normal, in.position) > 0.0);
    let surface = Surface(1.0, normal, normal, color.rgb * color.a, unit_bits(in.finish.x, 0u, 8u), unit_bits(in.finish.x, 8u, 8u));
    let behind = unpack_surface(textureLoad(gbuffer, vec2i(in.clip.xy), 0));
    let around = surrounding(in.clip.xy, behind, pixel_ray(in.clip.xy)).matte;
    let lit = radiance_of(surface, shade(surface, in.position, view.sun_lux.rgb, around, around));
    return vec4f(mix(lit, view.fog.rgb * color.a, haze(in.position)), color.a);
}

struct Mark {
    @builtin(position) clip: vec4f,
    @location(0) place: vec3f,  // within the mark, and a number of its own
}

@vertex
fn place_mark(@builtin(vertex_index) index: u32, @location(0) centre: vec3f, @location(1) normal: vec3f) -> Mark {
    // One triangle round the scorch, not instanced: a software rasteriser pays dearly for each instance.
    let turn = f32(index % 3u) * (2.0 * PI / 3.0);
    let corner = vec2f(sin(turn), cos(turn)) * 2.0;
    let across = normalize(cross(normal, select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.9)));
    let position = centre - view.eye.xyz + normal * 0.003 + (across * corner.x + cross(normal, across) * corner.y) * MARK_RADIUS_M;
    return Mark(project(position), vec3f(corner, dot(centre, across) * 37.0));
}

// A dark hole in a ragged scorch, multiplied into whatever light is there.
@fragment
fn scorch(in: Mark) -> @location(0) vec4f {
    let angle = atan2(in.place.y, in.place.x + 1e-6);
    let ragged = 1.25 + 0.14 * sin(angle * 5.0 + in.place.z) + 0.1 * sin(angle * 9.0 - in.place.z * 1.7);
    let radius = length(in.place.xy);
    let kept = mix(0.03, mix(0.35, 1.0, smoothstep(0.3, 1.0, radius * ragged)), smoothstep(0.22, 0.36, radius));
    return vec4f(vec3f(kept), 1.0);
}
