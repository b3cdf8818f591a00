# Builds the drivers into $(OUT), and installs their conda-forge libraries there. `run` invokes this.
CXXFLAGS = -std=c++20 -O3 -Wall
NATIVE_FLAGS = -march=native
EMBREE_HEADERS = drivers/embree_scene.h drivers/simd.h drivers/worker.h
conda_flags = -I$(OUT)/$(1)/include -L$(OUT)/$(1)/lib -Wl,-rpath,'$$ORIGIN/$(1)/lib'
install_conda_packages = micromamba create -qy -p $(OUT)/$(1) --override-channels -c conda-forge $(2)

# conda-forge builds Embree 3 without AVX-512, so that driver is built only against a system package.
cpu: $(addprefix $(OUT)/,embree4 $(if $(wildcard /usr/include/embree3),embree3) llvmpipe sdl fidget)
gpu: $(OUT)/vulkan

$(OUT)/embree-4/include:
	$(call install_conda_packages,embree-4,embree=4)
$(OUT)/mesa/include:
	$(call install_conda_packages,mesa,mesalib=26 libegl-devel libgl-devel libopengl-devel)

$(OUT)/embree4: drivers/embree.cpp $(EMBREE_HEADERS) | $(OUT)/embree-4/include
	$(CXX) $(CXXFLAGS) $(NATIVE_FLAGS) $< -o $@ -DEMBREE=4 -fopenmp $(call conda_flags,embree-4) -lembree4
$(OUT)/embree3: drivers/embree.cpp $(EMBREE_HEADERS)
	$(CXX) $(CXXFLAGS) $(NATIVE_FLAGS) $< -o $@ -DEMBREE=3 -fopenmp -lembree3
$(OUT)/llvmpipe: drivers/llvmpipe.cpp drivers/worker.h | $(OUT)/mesa/include
	$(CXX) $(CXXFLAGS) $< -o $@ $(call conda_flags,mesa) -lEGL -lOpenGL
$(OUT)/sdl: drivers/sdl.cpp drivers/worker.h
	$(CXX) $(CXXFLAGS) $< -o $@ -lSDL2
$(OUT)/vulkan: drivers/vulkan.cpp drivers/vulkan_device.h drivers/worker.h
	$(CXX) $(CXXFLAGS) $< -o $@ -lvulkan
$(OUT)/fidget: drivers/fidget/main.rs drivers/fidget/Cargo.lock
	cargo build --locked --release --manifest-path drivers/fidget/Cargo.toml --target-dir $(OUT)/fidget-build
	cp $(OUT)/fidget-build/release/fidget-driver $@
