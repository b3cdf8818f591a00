// Runs the payload's SPIR-V on a GPU: either a compute shader, or a ray-tracing pipeline over its triangles. Binding 0
// is the output image, 1 the array `storage_buffer` and 2 the TLAS. Timestamp queries time each frame's one dispatch.
#include <functional>

#include "vulkan_device.h"

constexpr uint32_t MAX_FRAMES_PER_SUBMISSION = 256;

struct StorageImage {
    VkImage handle;
    VkImageView view;
};

struct Bindings {
    VkPipelineLayout layout;
    VkDescriptorSet set;
};

struct Pipeline {
    VkPipelineBindPoint bind_point;
    VkPipeline handle;
    std::function<void()> record_dispatch;
};

static StorageImage create_storage_image(Gpu& gpu, VkExtent3D extent) {
    StorageImage image;
    VkImageCreateInfo image_info{STYPE(IMAGE_CREATE_INFO),
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = VK_FORMAT_R8G8B8A8_UNORM,
                                 .extent = extent,
                                 .mipLevels = 1,
                                 .arrayLayers = 1,
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    VK_CHECK(vkCreateImage(gpu.device, &image_info, nullptr, &image.handle));
    VkMemoryRequirements requirements;
    vkGetImageMemoryRequirements(gpu.device, image.handle, &requirements);
    VK_CHECK(vkBindImageMemory(gpu.device, image.handle, gpu.allocate_memory(requirements, Gpu::DEVICE_LOCAL), 0));
    VkImageSubresourceRange range{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    VkImageViewCreateInfo view_info{STYPE(IMAGE_VIEW_CREATE_INFO), .image = image.handle,
                                    .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = image_info.format,
                                    .subresourceRange = range};
    VK_CHECK(vkCreateImageView(gpu.device, &view_info, nullptr, &image.view));
    VkImageMemoryBarrier transition{STYPE(IMAGE_MEMORY_BARRIER), .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                    .image = image.handle, .subresourceRange = range};
    gpu.submit_and_wait([&] {
        vkCmdPipelineBarrier(gpu.commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                             nullptr, 0, nullptr, 1, &transition);
    });
    return image;
}

static VkAccelerationStructureKHR build_acceleration_structure(Gpu& gpu, VkAccelerationStructureTypeKHR type,
                                                               VkGeometryTypeKHR geometry_type,
                                                               VkAccelerationStructureGeometryDataKHR geometry_data,
                                                               uint32_t primitive_count) {
    VkAccelerationStructureGeometryKHR geometry{STYPE(ACCELERATION_STRUCTURE_GEOMETRY_KHR),
                                                .geometryType = geometry_type, .geometry = geometry_data,
                                                .flags = VK_GEOMETRY_OPAQUE_BIT_KHR};
    VkAccelerationStructureBuildGeometryInfoKHR build_info{
        STYPE(ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR), .type = type,
        .flags = VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR, .geometryCount = 1,
        .pGeometries = &geometry};
    VkAccelerationStructureBuildSizesInfoKHR sizes{STYPE(ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR)};
    LOAD_FUNCTION(vkGetAccelerationStructureBuildSizesKHR)
    (gpu.device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &build_info, &primitive_count, &sizes);
    Buffer storage =
        gpu.create_buffer(sizes.accelerationStructureSize, VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR);
    VkAccelerationStructureCreateInfoKHR create_info{STYPE(ACCELERATION_STRUCTURE_CREATE_INFO_KHR),
                                                     .buffer = storage.handle, .size = sizes.accelerationStructureSize,
                                                     .type = type};
    VK_CHECK(LOAD_FUNCTION(vkCreateAccelerationStructureKHR)(gpu.device, &create_info, nullptr,
                                                             &build_info.dstAccelerationStructure));
    build_info.scratchData.deviceAddress =
        gpu.create_buffer(sizes.buildScratchSize, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT).address;
    const VkAccelerationStructureBuildRangeInfoKHR range{.primitiveCount = primitive_count}, *ranges = &range;
    gpu.submit_and_wait([&] {
        LOAD_FUNCTION(vkCmdBuildAccelerationStructuresKHR)(gpu.commands, 1, &build_info, &ranges);
    });
    return build_info.dstAccelerationStructure;
}

// Builds one BLAS over all triangles, and a TLAS with a single instance of it.
static VkAccelerationStructureKHR build_tlas(Gpu& gpu, const Payload& payload) {
    constexpr auto BUILD_INPUT = VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR;
    auto coordinates = payload.read_array<float>("vertices");
    auto indices = payload.read_array<uint32_t>("triangles");
    VkAccelerationStructureGeometryTrianglesDataKHR triangles{
        STYPE(ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR),
        .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
        .vertexData = {gpu.upload_buffer(coordinates, BUILD_INPUT).address},
        .vertexStride = 12,
        .maxVertex = uint32_t(coordinates.size() / 3 - 1),
        .indexType = VK_INDEX_TYPE_UINT32,
        .indexData = {gpu.upload_buffer(indices, BUILD_INPUT).address}};
    VkAccelerationStructureDeviceAddressInfoKHR blas_info{
        STYPE(ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR),
        .accelerationStructure =
            build_acceleration_structure(gpu, VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
                                         VK_GEOMETRY_TYPE_TRIANGLES_KHR, {.triangles = triangles}, indices.size() / 3)};
    VkAccelerationStructureInstanceKHR instance{
        .transform = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
        .mask = 0xff,
        .accelerationStructureReference =
            LOAD_FUNCTION(vkGetAccelerationStructureDeviceAddressKHR)(gpu.device, &blas_info)};
    VkAccelerationStructureGeometryInstancesDataKHR instances{
        STYPE(ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR),
        .data = {gpu.upload_buffer(std::vector{instance}, BUILD_INPUT).address}};
    return build_acceleration_structure(gpu, VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR,
                                        VK_GEOMETRY_TYPE_INSTANCES_KHR, {.instances = instances}, 1);
}

static Bindings create_bindings(Gpu& gpu, const Payload& payload, StorageImage image) {
    std::vector<VkDescriptorSetLayoutBinding> layout_bindings;
    std::vector<VkDescriptorPoolSize> pool_sizes;
    std::vector<VkWriteDescriptorSet> writes;
    auto add_binding = [&](VkDescriptorType type) -> VkWriteDescriptorSet& {
        uint32_t binding = layout_bindings.size();
        layout_bindings.push_back({binding, type, 1, VK_SHADER_STAGE_ALL});
        pool_sizes.push_back({type, 1});
        writes.push_back(
            {STYPE(WRITE_DESCRIPTOR_SET), .dstBinding = binding, .descriptorCount = 1, .descriptorType = type});
        return writes.back();
    };
    VkDescriptorImageInfo image_info{nullptr, image.view, VK_IMAGE_LAYOUT_GENERAL};
    add_binding(VK_DESCRIPTOR_TYPE_STORAGE_IMAGE).pImageInfo = &image_info;
    VkDescriptorBufferInfo buffer_info{.range = VK_WHOLE_SIZE};
    if (payload.contains("storage_buffer")) {
        buffer_info.buffer =
            gpu.upload_buffer(payload.read_array<char>("storage_buffer"), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT).handle;
        add_binding(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER).pBufferInfo = &buffer_info;
    }
    VkAccelerationStructureKHR tlas = payload.contains("triangles") ? build_tlas(gpu, payload) : nullptr;
    VkWriteDescriptorSetAccelerationStructureKHR tlas_info{STYPE(WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR),
                                                           .accelerationStructureCount = 1,
                                                           .pAccelerationStructures = &tlas};
    if (tlas) add_binding(VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR).pNext = &tlas_info;

    Bindings bindings;
    uint32_t binding_count = layout_bindings.size();
    VkDescriptorSetLayout set_layout;
    VkDescriptorSetLayoutCreateInfo set_info{STYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = binding_count,
                                             .pBindings = layout_bindings.data()};
    VK_CHECK(vkCreateDescriptorSetLayout(gpu.device, &set_info, nullptr, &set_layout));
    VkPipelineLayoutCreateInfo layout_info{STYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
                                           .pSetLayouts = &set_layout};
    VK_CHECK(vkCreatePipelineLayout(gpu.device, &layout_info, nullptr, &bindings.layout));
    VkDescriptorPoolCreateInfo pool_info{STYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1,
                                         .poolSizeCount = binding_count, .pPoolSizes = pool_sizes.data()};
    VkDescriptorSetAllocateInfo allocate_info{STYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorSetCount = 1,
                                              .pSetLayouts = &set_layout};
    VK_CHECK(vkCreateDescriptorPool(gpu.device, &pool_info, nullptr, &allocate_info.descriptorPool));
    VK_CHECK(vkAllocateDescriptorSets(gpu.device, &allocate_info, &bindings.set));
    for (auto& write : writes) write.dstSet = bindings.set;
    vkUpdateDescriptorSets(gpu.device, binding_count, writes.data(), 0, nullptr);
    return bindings;
}

static Pipeline create_compute_pipeline(Gpu& gpu, const Payload& payload, VkPipelineLayout layout) {
    VkComputePipelineCreateInfo pipeline_info{
        STYPE(COMPUTE_PIPELINE_CREATE_INFO),
        .stage = gpu.create_shader_stage(VK_SHADER_STAGE_COMPUTE_BIT, payload.read_array<uint32_t>("comp")),
        .layout = layout};
    VkPipeline pipeline;
    VK_CHECK(vkCreateComputePipelines(gpu.device, nullptr, 1, &pipeline_info, nullptr, &pipeline));
    auto workgroup_counts = payload.read_array<uint32_t>("workgroup_counts");
    return {VK_PIPELINE_BIND_POINT_COMPUTE, pipeline,
            [=, &gpu] { vkCmdDispatch(gpu.commands, workgroup_counts[0], workgroup_counts[1], 1); }};
}

static Pipeline create_ray_tracing_pipeline(Gpu& gpu, const Payload& payload, VkPipelineLayout layout) {
    VkPipelineShaderStageCreateInfo stages[] = {
        gpu.create_shader_stage(VK_SHADER_STAGE_RAYGEN_BIT_KHR, payload.read_array<uint32_t>("rgen")),
        gpu.create_shader_stage(VK_SHADER_STAGE_MISS_BIT_KHR, payload.read_array<uint32_t>("rmiss")),
        gpu.create_shader_stage(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, payload.read_array<uint32_t>("rchit"))};
    auto create_group = [](VkRayTracingShaderGroupTypeKHR type, uint32_t general_shader, uint32_t closest_hit_shader) {
        return VkRayTracingShaderGroupCreateInfoKHR{STYPE(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR),
                                                    .type = type,
                                                    .generalShader = general_shader,
                                                    .closestHitShader = closest_hit_shader,
                                                    .anyHitShader = VK_SHADER_UNUSED_KHR,
                                                    .intersectionShader = VK_SHADER_UNUSED_KHR};
    };
    VkRayTracingShaderGroupCreateInfoKHR groups[] = {
        create_group(VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, 0, VK_SHADER_UNUSED_KHR),
        create_group(VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, 1, VK_SHADER_UNUSED_KHR),
        create_group(VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR, VK_SHADER_UNUSED_KHR, 2)};
    VkRayTracingPipelineCreateInfoKHR pipeline_info{STYPE(RAY_TRACING_PIPELINE_CREATE_INFO_KHR),
                                                    .stageCount = 3,
                                                    .pStages = stages,
                                                    .groupCount = 3,
                                                    .pGroups = groups,
                                                    .maxPipelineRayRecursionDepth = 1,
                                                    .layout = layout};
    VkPipeline pipeline;
    VK_CHECK(LOAD_FUNCTION(vkCreateRayTracingPipelinesKHR)(gpu.device, nullptr, nullptr, 1, &pipeline_info, nullptr,
                                                           &pipeline));

    // The shader binding table. Vulkan fixes shaderGroupHandleSize at 32, and limits shaderGroupBaseAlignment to 64.
    constexpr size_t HANDLE_SIZE = 32, BASE_ALIGNMENT = 64;
    std::vector<char> handles(3 * BASE_ALIGNMENT);
    for (int i = 0; i < 3; i++)
        VK_CHECK(LOAD_FUNCTION(vkGetRayTracingShaderGroupHandlesKHR)(gpu.device, pipeline, i, 1, HANDLE_SIZE,
                                                                     &handles[i * BASE_ALIGNMENT]));
    VkDeviceAddress table = gpu.upload_buffer(handles, VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR).address;
    auto record_dispatch = [=, &gpu, &payload] {
        VkStridedDeviceAddressRegionKHR raygen{table, HANDLE_SIZE, HANDLE_SIZE};
        VkStridedDeviceAddressRegionKHR miss{table + BASE_ALIGNMENT, HANDLE_SIZE, HANDLE_SIZE};
        VkStridedDeviceAddressRegionKHR hit{table + 2 * BASE_ALIGNMENT, HANDLE_SIZE, HANDLE_SIZE};
        VkStridedDeviceAddressRegionKHR callable{};
        LOAD_FUNCTION(vkCmdTraceRaysKHR)
        (gpu.commands, &raygen, &miss, &hit, &callable, payload.width, payload.height, 1);
    };
    return {VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline, record_dispatch};
}

// Renders `frame_count` frames in one submission, with a barrier after each, and appends their times to `frame_ns`.
static void time_frames(Gpu& gpu, const Pipeline& pipeline, Bindings bindings, VkQueryPool query_pool,
                        uint32_t frame_count, std::vector<int64_t>& frame_ns) {
    gpu.submit_and_wait([&] {
        vkCmdResetQueryPool(gpu.commands, query_pool, 0, 2 * frame_count);
        vkCmdBindPipeline(gpu.commands, pipeline.bind_point, pipeline.handle);
        vkCmdBindDescriptorSets(gpu.commands, pipeline.bind_point, bindings.layout, 0, 1, &bindings.set, 0, nullptr);
        for (uint32_t frame = 0; frame < frame_count; frame++) {
            vkCmdWriteTimestamp(gpu.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query_pool, 2 * frame);
            pipeline.record_dispatch();
            vkCmdWriteTimestamp(gpu.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query_pool, 2 * frame + 1);
            record_full_barrier(gpu.commands);
        }
    });
    uint64_t timestamps[MAX_FRAMES_PER_SUBMISSION][2];
    VK_CHECK(vkGetQueryPoolResults(gpu.device, query_pool, 0, 2 * frame_count, sizeof timestamps, timestamps,
                                   sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    for (uint32_t frame = 0; frame < frame_count; frame++)
        frame_ns.push_back((timestamps[frame][1] - timestamps[frame][0]) *
                           double(gpu.properties.limits.timestampPeriod));
}

int main(int argc, char** argv) {
    Payload payload(argc, argv);
    Worker worker(payload);
    bool uses_ray_tracing = payload.contains("triangles");
    Gpu gpu(uses_ray_tracing);
    worker.ready["adapter"] = Json(gpu.properties.deviceName);
    worker.ready["software"] = Json(gpu.is_software());
    VkExtent3D extent{uint32_t(payload.width), uint32_t(payload.height), 1};
    StorageImage image = create_storage_image(gpu, extent);
    Bindings bindings = create_bindings(gpu, payload, image);
    Pipeline pipeline =
        (uses_ray_tracing ? create_ray_tracing_pipeline : create_compute_pipeline)(gpu, payload, bindings.layout);

    VkQueryPool query_pool;
    VkQueryPoolCreateInfo query_info{STYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = 2 * MAX_FRAMES_PER_SUBMISSION};
    VK_CHECK(vkCreateQueryPool(gpu.device, &query_info, nullptr, &query_pool));
    auto render_frames = [&](size_t frame_count) {
        std::vector<int64_t> frame_ns;
        while (frame_ns.size() < frame_count) {
            size_t batch_size = std::min<size_t>(MAX_FRAMES_PER_SUBMISSION, frame_count - frame_ns.size());
            time_frames(gpu, pipeline, bindings, query_pool, batch_size, frame_ns);
        }
        return frame_ns;
    };
    auto read_pixels = [&] {
        Buffer readback =
            gpu.create_buffer(4ul * extent.width * extent.height, VK_BUFFER_USAGE_TRANSFER_DST_BIT, Gpu::HOST_VISIBLE);
        VkBufferImageCopy region{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = extent};
        gpu.submit_and_wait([&] {
            vkCmdCopyImageToBuffer(gpu.commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, readback.handle, 1, &region);
        });
        return (uint32_t*)readback.mapped;
    };
    worker.serve_requests(render_frames, read_pixels, payload.width);
}
