#version 450
// Greylight's compose step: enlarges a network's small grid of bounce light along surfaces, puts it
// in place of the engine's flat ambient, and grades the result. MIT licence.
// contract.json says what each texture and setting holds. compose.hlsl is the same, line for line.

layout(local_size_x = 8, local_size_y = 8) in;

layout(std140, binding = 0) uniform Settings {
    vec4 to_grid[3];
    vec2 lens;
    vec2 grid_lens;
    vec3 ambient;
    float strength;
    vec3 usual;
    float exposure;
    vec3 tint;
    float saturation;
    vec3 shadows;
    float contrast;
    float enabled;
};

layout(binding = 1) uniform sampler2D lit;
layout(binding = 2) uniform sampler2D depth;
layout(binding = 3) uniform sampler2D normal;
layout(binding = 4) uniform sampler2D albedo;
layout(binding = 5) uniform sampler2D keep;
layout(binding = 6) uniform sampler2D grid_position;
layout(binding = 7) uniform sampler2D grid_normal;
layout(binding = 8) uniform sampler2D grid_light;

// OpenGL counts images apart from textures, and may have only eight.
#ifdef VULKAN
layout(rgba32f, binding = 9) uniform writeonly image2D light;
layout(rgba32f, binding = 10) uniform writeonly image2D picture;
#else
layout(rgba32f, binding = 0) uniform writeonly image2D light;
layout(rgba32f, binding = 1) uniform writeonly image2D picture;
#endif

const float PLANE = 0.015;  // of the depth: a point so far off a pixel's plane counts half

// A point if w is 1, and a direction if it is 0, in the view that the grid was made from.
vec3 in_grid_view(vec4 v) {
    return vec3(dot(to_grid[0], v), dot(to_grid[1], v), dot(to_grid[2], v));
}

// A smooth mean of the nine nearest points of the grid, as far as they lie in the pixel's plane.
vec3 spread(vec3 here, vec3 facing) {
    ivec2 size = textureSize(grid_light, 0);
    vec3 place = in_grid_view(vec4(here, 1.0));
    vec3 plane = in_grid_view(vec4(facing, 0.0));
    vec2 on_lens = vec2(place.x, -place.y) / (max(place.z, 1e-3 * here.z) * grid_lens);
    vec2 at = clamp((0.5 + 0.5 * on_lens) * vec2(size) - 0.5, vec2(0.0), vec2(size - 1));
    ivec2 first = max(ivec2(at + 0.5) - 1, ivec2(0));
    ivec2 last = min(ivec2(at + 0.5) + 1, size - 1);
    vec4 sum = vec4(0.0);
    for (int y = first.y; y <= last.y; y++) {
        for (int x = first.x; x <= last.x; x++) {
            ivec2 cell = ivec2(x, y);
            vec3 other = texelFetch(grid_position, cell, 0).xyz;
            vec2 near = 1.0 - (vec2(cell) - at) * (vec2(cell) - at) / 2.25;
            float off = dot(other - place, plane) / (PLANE * abs(place.z) + 1e-20);
            float alike = max(dot(texelFetch(grid_normal, cell, 0).xyz, plane), 0.0);
            float weight = near.x * near.x * near.y * near.y * (alike * alike * alike * alike + 0.01);
            if (other.z > 0.0) {
                sum += vec4(texelFetch(grid_light, cell, 0).rgb, 1.0) * (weight / (1.0 + off * off));
            }
        }
    }
    return sum.w > 0.0 ? sum.rgb / sum.w : usual;
}

// At an edge the albedo may be another surface's, so no more is taken away than the pixel has.
vec3 relight(vec3 own, vec3 color, vec3 bounce) {
    vec3 change = strength * (bounce - ambient);
    return max(own + color * change, own * clamp(1.0 + change / (ambient + 1e-20), 0.0, 1.0));
}

// From linear light to the display's values. Bright colours burn towards white.
vec3 film(vec3 given) {
    vec3 x = given + (given.r + given.g + given.b) * 0.012;
    return min(sqrt(x * (x + 0.05) / (x * (x + 0.38) + 0.07)), 1.0);
}

vec3 graded(vec3 given) {
    vec3 exposed = given * exposure;
    float grey = dot(exposed, vec3(0.21, 0.72, 0.07));
    vec3 shown = film(max(grey + (exposed - grey) * saturation, 0.0) * tint + shadows);
    return clamp(shown + shown * (1.0 - shown) * (2.0 * shown - 0.8) * contrast, 0.0, 1.0);
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = textureSize(lit, 0);
    if (pixel.x >= size.x || pixel.y >= size.y) {
        return;
    }
    vec4 own = texelFetch(lit, pixel, 0);
    vec3 linear_rgb = own.rgb;
    vec3 shown = film(own.rgb);
    float kept = texelFetch(keep, pixel, 0).r;
    if (enabled > 0.5 && kept < 1.0) {
        float z = texelFetch(depth, pixel, 0).r;
        if (z > 0.0) {
            vec2 ray = ((2.0 * vec2(pixel) + 1.0) / vec2(size) - 1.0) * lens;
            vec3 bounce = spread(vec3(ray.x, -ray.y, 1.0) * z, texelFetch(normal, pixel, 0).xyz);
            linear_rgb = relight(own.rgb, texelFetch(albedo, pixel, 0).rgb, bounce);
        }
        shown = mix(graded(linear_rgb), shown, kept);
        linear_rgb = mix(linear_rgb, own.rgb, kept);
    }
    imageStore(light, pixel, vec4(linear_rgb, own.a));
    imageStore(picture, pixel, vec4(shown, own.a));
}
