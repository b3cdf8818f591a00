// Blits the payload's sprites back to front, with SDL's run-length encoding of colour-keyed pixels.
#include <SDL2/SDL.h>

#include "worker.h"

struct Blit {
    int sprite_index, x, y;
};

int main(int argc, char** argv) {
    Payload payload(argc, argv);
    constexpr auto FORMAT = SDL_PIXELFORMAT_XBGR8888;
    SDL_Surface* framebuffer = SDL_CreateRGBSurfaceWithFormat(0, payload.width, payload.height, 32, FORMAT);
    if (!framebuffer) exit_with_error(SDL_GetError());

    int tile_size = payload.read_value<int>("tile_size");
    auto texels = payload.read_array<uint32_t>("sprites");
    std::vector<SDL_Surface*> sprites;
    for (size_t offset = 0; offset < texels.size(); offset += tile_size * tile_size) {
        sprites.push_back(
            SDL_CreateRGBSurfaceWithFormatFrom(&texels[offset], tile_size, tile_size, 32, 4 * tile_size, FORMAT));
        SDL_SetColorKey(sprites.back(), SDL_TRUE, payload.read_value<uint32_t>("color_key"));
        SDL_SetSurfaceRLE(sprites.back(), SDL_TRUE);
    }

    auto blits = payload.read_array<Blit>("blits");
    auto background = payload.read_array<uint32_t>("background");  // Empty if the sprites cover every pixel.
    auto render_frame = [&] {
        if (!background.empty()) SDL_FillRect(framebuffer, nullptr, background[0]);
        for (auto [sprite_index, x, y] : blits) {
            SDL_Rect destination{x, y, 0, 0};
            SDL_BlitSurface(sprites[sprite_index], nullptr, framebuffer, &destination);
        }
    };
    auto read_pixels = [&] { return (uint32_t*)framebuffer->pixels; };
    Worker(payload).serve_blocking_requests(render_frame, read_pixels, framebuffer->pitch / 4);
}
