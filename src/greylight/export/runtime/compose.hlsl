// Greylight's compose step: enlarges a network's small grid of bounce light along surfaces, puts it
// in place of the engine's flat ambient, and grades the result. MIT licence. Shader model 5.
// contract.json says what each texture and setting holds. compose.glsl is the same, line for line.

cbuffer Settings : register(b0) {
    float4 to_grid[3];
    float2 lens;
    float2 grid_lens;
    float3 ambient;
    float strength;
    float3 usual;
    float exposure;
    float3 tint;
    float saturation;
    float3 shadows;
    float contrast;
    float enabled;
};

Texture2D<float4> lit : register(t1);
Texture2D<float4> depth : register(t2);
Texture2D<float4> normal : register(t3);
Texture2D<float4> albedo : register(t4);
Texture2D<float4> keep : register(t5);
Texture2D<float4> grid_position : register(t6);
Texture2D<float4> grid_normal : register(t7);
Texture2D<float4> grid_light : register(t8);

RWTexture2D<float4> light : register(u0);
RWTexture2D<float4> picture : register(u1);

static const float PLANE = 0.015;  // of the depth: a point so far off a pixel's plane counts half

int2 size_of(Texture2D<float4> map) {
    uint width, height;
    map.GetDimensions(width, height);
    return int2(width, height);
}

// A point if w is 1, and a direction if it is 0, in the view that the grid was made from.
float3 in_grid_view(float4 v) {
    return float3(dot(to_grid[0], v), dot(to_grid[1], v), dot(to_grid[2], v));
}

// A smooth mean of the nine nearest points of the grid, as far as they lie in the pixel's plane.
float3 spread(float3 here, float3 facing) {
    int2 size = size_of(grid_light);
    float3 place = in_grid_view(float4(here, 1.0));
    float3 plane = in_grid_view(float4(facing, 0.0));
    float2 on_lens = float2(place.x, -place.y) / (max(place.z, 1e-3 * here.z) * grid_lens);
    float2 at = clamp((0.5 + 0.5 * on_lens) * float2(size) - 0.5, 0.0, float2(size - 1));
    int2 first = max(int2(at + 0.5) - 1, 0);
    int2 last = min(int2(at + 0.5) + 1, size - 1);
    float4 sum = 0.0;
    for (int y = first.y; y <= last.y; y++) {
        for (int x = first.x; x <= last.x; x++) {
            int3 cell = int3(x, y, 0);
            float3 other = grid_position.Load(cell).xyz;
            float2 near = 1.0 - (float2(cell.xy) - at) * (float2(cell.xy) - at) / 2.25;
            float off = dot(other - place, plane) / (PLANE * abs(place.z) + 1e-20);
            float alike = max(dot(grid_normal.Load(cell).xyz, plane), 0.0);
            float weight = near.x * near.x * near.y * near.y * (alike * alike * alike * alike + 0.01);
            if (other.z > 0.0) {
                sum += float4(grid_light.Load(cell).rgb, 1.0) * (weight / (1.0 + off * off));
            }
        }
    }
    return sum.w > 0.0 ? sum.rgb / sum.w : usual;
}

// At an edge the albedo may be another surface's, so no more is taken away than the pixel has.
float3 relight(float3 own, float3 color, float3 bounce) {
    float3 change = strength * (bounce - ambient);
    return max(own + color * change, own * saturate(1.0 + change / (ambient + 1e-20)));
}

// From linear light to the display's values. Bright colours burn towards white.
float3 film(float3 given) {
    float3 x = given + (given.r + given.g + given.b) * 0.012;
    return min(sqrt(x * (x + 0.05) / (x * (x + 0.38) + 0.07)), 1.0);
}

float3 graded(float3 given) {
    float3 exposed = given * exposure;
    float grey = dot(exposed, float3(0.21, 0.72, 0.07));
    float3 shown = film(max(grey + (exposed - grey) * saturation, 0.0) * tint + shadows);
    return saturate(shown + shown * (1.0 - shown) * (2.0 * shown - 0.8) * contrast);
}

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    int3 pixel = int3(id.xy, 0);
    int2 size = size_of(lit);
    if (pixel.x >= size.x || pixel.y >= size.y) {
        return;
    }
    float4 own = lit.Load(pixel);
    float3 linear_rgb = own.rgb;
    float3 shown = film(own.rgb);
    float kept = keep.Load(pixel).r;
    if (enabled > 0.5 && kept < 1.0) {
        float z = depth.Load(pixel).r;
        if (z > 0.0) {
            float2 ray = ((2.0 * float2(pixel.xy) + 1.0) / float2(size) - 1.0) * lens;
            float3 bounce = spread(float3(ray.x, -ray.y, 1.0) * z, normal.Load(pixel).xyz);
            linear_rgb = relight(own.rgb, albedo.Load(pixel).rgb, bounce);
        }
        shown = lerp(graded(linear_rgb), shown, kept);
        linear_rgb = lerp(linear_rgb, own.rgb, kept);
    }
    light[id.xy] = float4(linear_rgb, own.a);
    picture[id.xy] = float4(shown, own.a);
}
