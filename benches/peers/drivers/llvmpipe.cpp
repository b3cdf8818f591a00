// Runs the payload's shaders on Mesa's llvmpipe: either a compute shader, or a raster pass that follows an optional
// shadow-map pass. The camera and the light are compile-time constants of the shaders.
#define GL_GLEXT_PROTOTYPES
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

#include <cstring>
#include <functional>

#include "worker.h"

constexpr int SHADOW_MAP_SIZE = 2048;

struct ShaderStage {
    GLenum type;
    const char* array_name;
};

static void create_context() {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    if (!eglInitialize(display, nullptr, nullptr))
        exit_with_error("eglInitialize failed with EGL error " + std::to_string(eglGetError()));
    eglBindAPI(EGL_OPENGL_API);
    EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
    eglMakeCurrent(display, nullptr, nullptr, eglCreateContext(display, nullptr, nullptr, attributes));
    auto renderer = (const char*)glGetString(GL_RENDERER);
    if (!renderer) exit_with_error("cannot create an OpenGL 4.5 context");
    if (!std::strstr(renderer, "llvmpipe"))
        exit_with_error("GL_RENDERER is " + std::string(renderer) + "; expected llvmpipe");
}

static GLuint create_program(const Payload& payload, std::initializer_list<ShaderStage> stages) {
    GLuint program = glCreateProgram();
    for (auto [type, array_name] : stages) {
        std::string source = payload.read_string(array_name);
        const char* text = source.c_str();
        GLuint shader = glCreateShader(type);
        glShaderSource(shader, 1, &text, nullptr);
        glCompileShader(shader);
        char log[2000] = "";
        glGetShaderInfoLog(shader, sizeof log, nullptr, log);
        GLint is_compiled;
        glGetShaderiv(shader, GL_COMPILE_STATUS, &is_compiled);
        if (!is_compiled) exit_with_error(log);
        glAttachShader(program, shader);
    }
    glLinkProgram(program);
    return program;
}

static GLuint create_texture(GLenum format, int width, int height) {
    GLuint texture;
    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, 1, format, width, height);
    for (GLenum filter : {GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER})
        glTextureParameteri(texture, filter, GL_NEAREST);
    for (GLenum wrap : {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T}) glTextureParameteri(texture, wrap, GL_CLAMP_TO_EDGE);
    return texture;
}

static GLuint create_framebuffer(GLuint color_texture, GLuint depth_texture) {
    GLuint framebuffer;
    glCreateFramebuffers(1, &framebuffer);
    glNamedFramebufferTexture(framebuffer, GL_COLOR_ATTACHMENT0, color_texture, 0);
    glNamedFramebufferTexture(framebuffer, GL_DEPTH_ATTACHMENT, depth_texture, 0);
    return framebuffer;
}

// Leaves the new buffer bound to `target`.
static GLuint upload_buffer(const Payload& payload, GLenum target, const char* array_name) {
    auto bytes = payload.read_array<char>(array_name);
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, bytes.size(), bytes.data(), GL_STATIC_DRAW);
    return buffer;
}

// Returns the function that submits one frame.
static std::function<void()> prepare_compute(const Payload& payload, GLuint image) {
    GLuint program = create_program(payload, {{GL_COMPUTE_SHADER, "compute"}});
    GLint workgroup_size[3];
    glGetProgramiv(program, GL_COMPUTE_WORK_GROUP_SIZE, workgroup_size);
    glUseProgram(program);
    glBindImageTexture(0, image, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
    int group_count_x = (payload.width + workgroup_size[0] - 1) / workgroup_size[0];
    int group_count_y = (payload.height + workgroup_size[1] - 1) / workgroup_size[1];
    return [=] { glDispatchCompute(group_count_x, group_count_y, 1); };
}

static void begin_pass(GLuint framebuffer, int width, int height, GLuint program, GLuint index_buffer) {
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glViewport(0, 0, width, height);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glUseProgram(program);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, index_buffer);
}

// Returns the function that submits one frame.
static std::function<void()> prepare_raster(const Payload& payload, GLuint image) {
    GLuint vertex_array;
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    for (auto [location, array_name] : {std::pair{0, "vertices"}, {1, "normals"}}) {
        if (!payload.contains(array_name)) continue;
        upload_buffer(payload, GL_ARRAY_BUFFER, array_name);
        glVertexAttribPointer(location, 3, GL_FLOAT, GL_FALSE, 0, nullptr);
        glEnableVertexAttribArray(location);
    }
    GLuint scene_indices = upload_buffer(payload, GL_ELEMENT_ARRAY_BUFFER, "triangles");
    GLuint caster_indices = upload_buffer(payload, GL_ELEMENT_ARRAY_BUFFER, "caster_indices");
    int caster_index_count = payload.read_array<uint32_t>("caster_indices").size();
    auto batches = payload.read_array<Batch>("batches");
    auto albedos = payload.read_array<float>("albedos");
    auto background = payload.read_array<float>("background");

    GLuint shadow_map = create_texture(GL_DEPTH_COMPONENT16, SHADOW_MAP_SIZE, SHADOW_MAP_SIZE);
    glTextureParameteri(shadow_map, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    glBindTextureUnit(0, shadow_map);
    GLuint shadow_framebuffer = create_framebuffer(0, shadow_map);
    GLuint main_framebuffer =
        create_framebuffer(image, create_texture(GL_DEPTH_COMPONENT32F, payload.width, payload.height));
    GLuint shadow_program = create_program(payload, {{GL_VERTEX_SHADER, "shadow_vertex"}});
    GLuint main_program = create_program(payload, {{GL_VERTEX_SHADER, "vertex"}, {GL_FRAGMENT_SHADER, "fragment"}});

    glEnable(GL_DEPTH_TEST);
    if (payload.contains("cull")) glEnable(GL_CULL_FACE);
    glFrontFace(GL_CW);  // Both projections flip y, which reverses the winding.
    glProvokingVertex(GL_FIRST_VERTEX_CONVENTION);
    glPolygonOffset(1.5f, 8);
    glClearColor(background[0], background[1], background[2], 1);
    return [=, &payload] {
        if (caster_index_count) {
            begin_pass(shadow_framebuffer, SHADOW_MAP_SIZE, SHADOW_MAP_SIZE, shadow_program, caster_indices);
            glEnable(GL_POLYGON_OFFSET_FILL);
            glDrawElements(GL_TRIANGLES, caster_index_count, GL_UNSIGNED_INT, nullptr);
            glDisable(GL_POLYGON_OFFSET_FILL);
        }
        begin_pass(main_framebuffer, payload.width, payload.height, main_program, scene_indices);
        for (Batch batch : batches) {
            glUniform3fv(0, 1, &albedos[3 * batch.material]);
            glDrawElements(GL_TRIANGLES, 3 * batch.triangle_count, GL_UNSIGNED_INT,
                           (void*)(batch.first_triangle * sizeof(GLuint[3])));
        }
    };
}

int main(int argc, char** argv) {
    Payload payload(argc, argv);
    create_context();
    GLuint image = create_texture(GL_RGBA8, payload.width, payload.height);
    auto submit_frame = payload.contains("compute") ? prepare_compute(payload, image) : prepare_raster(payload, image);
    std::vector<uint32_t> pixels(payload.width * payload.height);
    auto read_pixels = [&] {
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
        glGetTextureImage(image, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels.size() * 4, pixels.data());
        if (GLenum error = glGetError()) exit_with_error("OpenGL error " + std::to_string(error));
        return pixels.data();
    };
    auto render_frame = [&] {
        submit_frame();
        glFinish();
    };
    Worker(payload).serve_blocking_requests(render_frame, read_pixels, payload.width);
}
