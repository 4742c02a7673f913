// Players. Their facets go into the G-buffer. Their light and their shadows are then drawn over the
// lit picture from the far sides of boxes round them, which costs less than their triangles again.
// All positions are from the eye.

// A figure carries its own light, in the picture's exposure, so that it reads in the dark.
const FILL = 0.42;
const RIM = 0.3;
const GLOW = 3.5;
const MOST_LIGHT = 1.1;  // that the level's light adds: more would bleach the player's colour
const CONTACT = 0.6;     // the darkest that the ground gets under a foot
const LONGEST_SHADOW_M = 4.0;

struct Facet {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) @interpolate(flat) finish: vec4f,  // colour and roughness
    @location(2) @interpolate(flat) id: u32,
}

@vertex
fn place_facet(@location(0) point: vec4f, @location(1) finish: vec4f) -> Facet {
    return Facet(project(point.xyz), point.xyz, finish, u32(point.w));
}

@fragment
fn describe_facet(in: Facet) -> @location(0) vec4u {
    let facing = cross(dpdy(in.position), dpdx(in.position));
    let sound = dot(facing, facing) > 1e-30;  // a sliver of no area can still cover a pixel
    let normal = normalize(select(-view.forward.xyz, faceForward(facing, facing, in.position), sound));
    let depth = NEAR_M / select(1e-6, in.clip.z, in.clip.z > 0.0);
    return pack_surface(Surface(depth, normal, normal, in.finish.rgb, in.finish.a, 0.0), in.id, PLAYER_CLASS);
}

struct Bounds {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) id: u32,
    @location(1) @interpolate(flat) left: vec3f,  // the lamps' lux on the figure's sides, as it is seen
    @location(2) @interpolate(flat) right: vec3f,
    @location(3) @interpolate(flat) above: vec3f,
}

fn lamp_lux(centre: vec3f, way: vec3f) -> vec3f {
    let normal = normalize(way);
    let surface = Surface(1.0, normal, normal, vec3f(1.0), 1.0, 0.0);
    return direct_light(surface, centre + normal * 0.15, normal, vec3f(0.0)).lux;
}

// Lamps are read at three points of a figure, not at each of its pixels.
@vertex
fn place_bounds(@location(0) corner: vec3f, @location(1) chest: vec4f) -> Bounds {
    let back = -view.forward.xyz;
    return Bounds(
        project(corner), u32(chest.w), lamp_lux(chest.xyz, back - view.right.xyz),
        lamp_lux(chest.xyz, back + view.right.xyz), lamp_lux(chest.xyz, vec3f(0.0, 1.0, 0.0)),
    );
}

// Every look runs this same pipeline on the same inputs, so these pixels agree to the bit.
@fragment
fn light_figure(in: Bounds) -> @location(0) vec4f {
    let texel = textureLoad(gbuffer, vec2i(in.clip.xy), 0);
    if id_of(texel) != in.id {
        discard;
    }
    let surface = unpack_surface(texel);
    let position = pixel_ray(in.clip.xy) * surface.depth;
    let to_eye = normalize(-position);
    let exposure = view.to_sun.w;
    var lit = mix(in.left, in.right, 0.5 + 0.5 * dot(surface.normal, view.right.xyz));
    lit = mix(lit, in.above, saturate(surface.normal.y));
    if SUN {
        let slant = saturate(dot(surface.normal, view.to_sun.xyz));
        lit += view.plain_sun_lux.rgb * (slant * sun_visibility(position, surface.normal));
    }
    lit *= exposure / PI;
    // The level's light keeps only some of its hue, or a red sign would make everyone red.
    let grey = dot(lit, vec3f(0.333));
    let taken = mix(vec3f(grey), lit, 0.45) / (1.0 + grey / MOST_LIGHT);
    let key = saturate(0.5 + 0.5 * dot(surface.normal, normalize(to_eye * 0.6 + vec3f(0.0, 1.0, 0.0) - view.right.xyz * 0.5)));
    let away = 1.0 - saturate(dot(surface.normal, to_eye));
    let rim = (surface.albedo + 0.12) * (RIM * away * away * away);
    let shown = surface.albedo * (taken + FILL * (0.15 + key * key)) + rim;
    let glowing = surface.albedo * surface.albedo * GLOW;
    return vec4f(min(select(shown, glowing, surface.roughness == 0.0) / exposure, vec3f(60000.0)), 1.0);
}

// What a shadow keeps of the light. It fades out towards the bottom of its box.
fn darkened(kept: f32, surface: Surface, point: vec3f, lowest: f32) -> vec4f {
    return vec4f(vec3f(mix(1.0, kept, saturate((point.y - lowest) * 8.0) * f32(surface.depth > 0.0))), 1.0);
}

struct Contact {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) left_foot: vec3f,
    @location(1) @interpolate(flat) right_foot: vec3f,
    @location(2) @interpolate(flat) pelvis: vec3f,
    @location(3) @interpolate(flat) head: vec4f,  // w: the lowest that the shadow falls
}

@vertex
fn place_contact(
    @location(0) corner: vec3f, @location(1) left_foot: vec3f, @location(2) right_foot: vec3f,
    @location(3) pelvis: vec3f, @location(4) head: vec4f,
) -> Contact {
    return Contact(project(corner), left_foot, right_foot, pelvis, head);
}

// The light that a joint leaves to the ground under it. It reaches little beyond the player's capsule,
// so that it hardly shows through a wall.
fn under(joint: vec3f, reach: f32, height: f32) -> f32 {
    let near = saturate(1.0 - dot(joint.xz, joint.xz) * (1.0 / (reach * reach)));
    return 1.0 - CONTACT * near * near * saturate(1.0 - joint.y * (1.0 / height));
}

@fragment
fn darken_ground(in: Contact) -> @location(0) vec4f {
    let surface = unpack_surface(textureLoad(gbuffer, vec2i(in.clip.xy), 0));
    let point = pixel_ray(in.clip.xy) * surface.depth;
    let open = under(in.left_foot - point, 0.27, 0.6) * under(in.right_foot - point, 0.27, 0.6)
        * under(in.pelvis - point, 0.42, 3.0) * under(in.head.xyz - point, 0.42, 1.0);
    let below = saturate((min(in.left_foot.y, in.right_foot.y) - point.y) * 8.0 + 1.0);
    return darkened(mix(1.0, open, below * saturate(surface.plane.y * 2.0 - 0.6)), surface, point, in.head.w);
}

// Joints as the sun sees them: across, along, and towards it.
struct Caster {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) left_foot: vec3f,
    @location(1) @interpolate(flat) right_foot: vec3f,
    @location(2) @interpolate(flat) pelvis: vec3f,
    @location(3) @interpolate(flat) head: vec3f,
    @location(4) @interpolate(flat) left_knee: vec3f,
    @location(5) @interpolate(flat) right_knee: vec3f,
    @location(6) @interpolate(flat) stock: vec3f,
    @location(7) @interpolate(flat) muzzle: vec4f,  // w: the lowest that the shadow falls
}

@vertex
fn place_caster(
    @location(0) corner: vec3f, @location(1) left_foot: vec3f, @location(2) right_foot: vec3f,
    @location(3) pelvis: vec3f, @location(4) head: vec3f, @location(5) left_knee: vec3f,
    @location(6) right_knee: vec3f, @location(7) stock: vec3f, @location(8) muzzle: vec4f,
) -> Caster {
    return Caster(project(corner), left_foot, right_foot, pelvis, head, left_knee, right_knee, stock, muzzle);
}

// How far outside a rod the sun's ray to a point passes. The rod's ends are given from that point.
fn past_rod(start: vec3f, end: vec3f, radius: f32) -> f32 {
    let along = end - start;
    let nearest = start + along * saturate(-dot(start.xy, along.xy) / (dot(along.xy, along.xy) + 1e-6));
    return select(1.0, length(nearest.xy) - radius, nearest.z > -radius);
}

// Only the sun's share of the light is taken, so a figure adds nothing to a wall's shadow.
@fragment
fn hide_sun(in: Caster) -> @location(0) vec4f {
    let surface = unpack_surface(textureLoad(gbuffer, vec2i(in.clip.xy), 0));
    let point = pixel_ray(in.clip.xy) * surface.depth;
    let to_sun = view.to_sun.xyz;
    let seen = vec3f(dot(point, view.sun_across.xyz), dot(point, view.sun_along.xyz), dot(point, to_sun));
    let pelvis = in.pelvis - seen;
    let head = in.head - seen;
    let left = in.left_knee - seen;
    let right = in.right_knee - seen;
    let shins = min(past_rod(in.left_foot - seen, left, 0.07), past_rod(in.right_foot - seen, right, 0.07));
    let thighs = min(past_rod(left, pelvis, 0.095), past_rod(right, pelvis, 0.095));
    let trunk = min(past_rod(pelvis, head, 0.125), past_rod(mix(pelvis, head, 0.4), mix(pelvis, head, 0.55), 0.21));
    let gap = min(min(shins, thighs), min(trunk, past_rod(in.stock - seen, in.muzzle.xyz - seen, 0.04)));
    let hidden = saturate(0.5 - gap / (0.05 + 0.025 * abs(pelvis.z))) * saturate(LONGEST_SHADOW_M - pelvis.z);
    let sun = dot(view.sun_lux.rgb, vec3f(0.333)) * saturate(dot(surface.plane, to_sun)) * sun_visibility(point, surface.plane);
    let rest = PI * view.sun_lux.w + dot(view.zenith.rgb, vec3f(0.333));
    return darkened(1.0 - hidden * sun / (sun + rest + 1e-9), surface, point, in.muzzle.w);
}
