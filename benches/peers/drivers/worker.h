// The worker protocol for the drivers. `peers worker` reads the `prepare` request, serialises the scene into a payload
// file, and execs `DRIVER PAYLOAD`. The driver replies to that request and to all later ones.
#pragma once
#define PICOJSON_USE_INT64
#include <picojson.h>

#include <chrono>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <vector>

using Json = picojson::value;
using JsonObject = picojson::object;

inline void send_reply(const char* type, const Json& body) { std::cout << Json(JsonObject{{type, body}}) << std::endl; }

[[noreturn]] inline void exit_with_error(const std::string& message) {
    send_reply("failed", Json(message));
    std::_Exit(1);
}

inline int64_t measure_nanoseconds(auto function) {
    auto start = std::chrono::steady_clock::now();
    function();
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

// The range of the array `triangles` that has one material.
struct Batch {
    unsigned material, first_triangle, triangle_count;
};

// A file of named arrays, each preceded by the line `NAME BYTE_COUNT`.
class Payload {
    struct ByteRange {
        size_t offset, size;
    };
    std::string path;
    std::map<std::string, ByteRange> ranges;

  public:
    int width, height;

    Payload(int argc, char** argv) {
        if (argc != 2) exit_with_error("expected one argument, the payload path that `peers worker` passes");
        path = argv[1];
        std::ifstream file(path, std::ios::binary);
        std::string name;
        for (size_t size; file >> name >> size && file.ignore(); file.seekg(size, std::ios::cur))
            ranges[name] = {size_t(file.tellg()), size};
        width = read_value<int>("width");
        height = read_value<int>("height");
    }

    bool contains(const char* name) const { return ranges.contains(name); }

    // An absent array is empty. The capacity has one element of padding, because Embree reads past the last vertex.
    template <class T>
    std::vector<T> read_array(const char* name) const {
        if (!contains(name)) return {};
        auto [offset, size] = ranges.at(name);
        std::vector<T> elements(size / sizeof(T) + 1);
        elements.pop_back();
        std::ifstream(path, std::ios::binary).seekg(offset).read((char*)elements.data(), size);
        return elements;
    }

    template <class T>
    T read_value(const char* name) const {
        return read_array<T>(name).at(0);
    }

    std::string read_string(const char* name) const {
        auto characters = read_array<char>(name);
        return {characters.begin(), characters.end()};
    }
};

class Worker {
    int width, height;

  public:
    JsonObject ready;     // The body of the reply to `prepare`.
    JsonObject counters;  // Sent with each reply to `draw`.

    explicit Worker(const Payload& payload) : width(payload.width), height(payload.height) {
        Json parsed;
        picojson::parse(parsed, payload.read_string("ready"));
        ready = parsed.get<JsonObject>();
    }

    // `render_frames` takes a frame count and returns each frame's time in nanoseconds. `read_pixels` returns the last
    // image as RGBA8, with `row_stride` pixels per row.
    void serve_requests(auto render_frames, auto read_pixels, int row_stride) {
        send_reply("ready", Json(ready));
        for (std::string line; std::getline(std::cin, line);) {
            Json request;
            picojson::parse(request, line);
            if (request.contains("draw")) {
                size_t frame_count = request.get("draw").get("times").get<picojson::array>().size();
                picojson::array frame_ns;
                for (int64_t duration : render_frames(frame_count)) frame_ns.emplace_back(duration);
                send_reply("drawn", Json(JsonObject{{"frame_ns", Json(frame_ns)}, {"counters", Json(counters)}}));
            } else {
                write_rgb(request.get("save").get("path").to_str(), read_pixels(), row_stride);
                send_reply("saved", Json(JsonObject{}));
            }
        }
    }

    // For a driver whose `render_frame` blocks until the image is complete. Frames are timed by the wall clock.
    void serve_blocking_requests(auto render_frame, auto read_pixels, int row_stride) {
        auto render_frames = [&](size_t frame_count) {
            std::vector<int64_t> durations(frame_count);
            for (auto& duration : durations) duration = measure_nanoseconds(render_frame);
            return durations;
        };
        serve_requests(render_frames, read_pixels, row_stride);
    }

  private:
    void write_rgb(const std::string& path, const uint32_t* pixels, int row_stride) const {
        std::string rgb;
        for (size_t y = 0; y < size_t(height); y++)
            for (int x = 0; x < width; x++) rgb.append((const char*)&pixels[y * row_stride + x], 3);
        std::ofstream(path, std::ios::binary) << rgb;
    }
};
