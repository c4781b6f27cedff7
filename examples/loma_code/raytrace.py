"""A ray tracer with shadows, highlights and reflections. Each pixel is one work item."""

class Vec:
    x : float
    y : float
    z : float

class Sphere:
    center : Vec
    radius : float
    color : Vec
    mirror : float  # The share of light that it reflects.

class Light:
    direction : Vec  # Towards the light.
    power : float
    ambient : float

class Camera:
    width : int
    height : int
    position : Vec
    zoom : float

class Hit:
    distance : float
    sphere : Sphere

def vec(x : In[float], y : In[float], z : In[float]) -> Vec:
    v : Vec
    v.x = x
    v.y = y
    v.z = z
    return v

def dot(a : In[Vec], b : In[Vec]) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z

def scaled(t : In[float], a : In[Vec]) -> Vec:
    return vec(t * a.x, t * a.y, t * a.z)

# a + t * b
def along(a : In[Vec], t : In[float], b : In[Vec]) -> Vec:
    return vec(a.x + t * b.x, a.y + t * b.y, a.z + t * b.z)

def unit(a : In[Vec]) -> Vec:
    return scaled(1.0 / sqrt(dot(a, a)), a)

# How far the ray goes before it enters the sphere. Negative if it never does.
def entry(origin : In[Vec], ray : In[Vec], sphere : In[Sphere]) -> float:
    offset : Vec = along(sphere.center, -1.0, origin)
    middle : float = dot(offset, ray)
    half_chord_squared : float = sphere.radius * sphere.radius - dot(offset, offset) + middle * middle
    if half_chord_squared > 0.0:
        return middle - sqrt(half_chord_squared)
    else:
        return -1.0

# The distance is 0 if the ray meets nothing.
def first_hit(origin : In[Vec], ray : In[Vec], spheres : In[Array[Sphere]], count : In[int]) -> Hit:
    hit : Hit
    distance : float
    k : int = 0
    while (k < count, max_iter := 64):
        distance = entry(origin, ray, spheres[k])
        if distance > 0.001 and (hit.distance == 0.0 or distance < hit.distance):
            hit.distance = distance
            hit.sphere = spheres[k]
        k = k + 1
    return hit

def sky(ray : In[Vec], sun : In[Vec]) -> Vec:
    glow : float = 0.5 * exp(8.0 * (dot(ray, sun) - 1.0))
    return vec(0.6 - 0.3 * ray.y + glow, 0.75 - 0.2 * ray.y + glow, 0.95)

def trace(pixel : In[int], camera : In[Camera], light : In[Light],
          spheres : In[Array[Sphere]], count : In[int]) -> Vec:
    row : int = pixel / camera.width
    column : int = pixel - row * camera.width
    origin : Vec = camera.position
    ray : Vec = unit(vec(column + 0.5 - 0.5 * camera.width,
                         0.5 * camera.height - row - 0.5,
                         -camera.zoom * camera.height))
    sun : Vec = unit(light.direction)
    color : Vec
    weight : float = 1.0
    hit : Hit
    normal : Vec
    facing : float
    lit : float
    shine : float
    bounces : int = 0
    while (bounces < 4 and weight > 0.02, max_iter := 4):
        hit = first_hit(origin, ray, spheres, count)
        if hit.distance == 0.0:
            color = along(color, weight, sky(ray, sun))
            weight = 0.0
        else:
            origin = along(origin, hit.distance, ray)
            normal = unit(along(origin, -1.0, hit.sphere.center))
            ray = along(ray, -2.0 * dot(ray, normal), normal)
            facing = dot(normal, sun)
            lit = light.ambient
            if facing > 0.0 and first_hit(origin, sun, spheres, count).distance == 0.0:
                lit = lit + light.power * facing
                shine = light.power * exp(40.0 * (dot(ray, sun) - 1.0))
                color = along(color, weight * shine, vec(1.0, 1.0, 1.0))
            color = along(color, weight * lit * (1.0 - hit.sphere.mirror), hit.sphere.color)
            weight = weight * hit.sphere.mirror
        bounces = bounces + 1
    return color

@simd
def render(camera : In[Camera], light : In[Light], spheres : In[Array[Sphere]], count : In[int],
           image : Out[Array[Vec]]):
    image[thread_id()] = trace(thread_id(), camera, light, spheres, count)

# The mean luminance of the picture.
@simd
def brightness(camera : In[Camera], light : In[Light], spheres : In[Array[Sphere]], count : In[int],
               mean : Out[float]):
    color : Vec = trace(thread_id(), camera, light, spheres, count)
    atomic_add(mean, dot(color, vec(0.21, 0.72, 0.07)) / (camera.width * camera.height))

d_render = rev_diff(render)
d_brightness = rev_diff(brightness)
