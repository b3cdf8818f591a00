// A Vulkan device with one queue, with memory allocation and command submission. Resources live until process exit.
#pragma once
#include <vulkan/vulkan.h>

#include <algorithm>
#include <cstring>

#include "worker.h"

#define VK_CHECK(call) \
    if (VkResult result = call; result != VK_SUCCESS) exit_with_error(#call " returned " + std::to_string(result))
#define STYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define LOAD_FUNCTION(name) ((PFN_##name)vkGetDeviceProcAddr(gpu.device, #name))

struct Buffer {
    VkBuffer handle;
    VkDeviceAddress address;
    void* mapped;
};

// Records an execution and memory dependency between all earlier and all later commands.
inline void record_full_barrier(VkCommandBuffer commands) {
    VkMemoryBarrier barrier{STYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                            .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
                         &barrier, 0, nullptr, 0, nullptr);
}

struct Gpu {
    static constexpr VkMemoryPropertyFlags DEVICE_LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    static constexpr VkMemoryPropertyFlags HOST_VISIBLE =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

    VkPhysicalDevice adapter;
    VkPhysicalDeviceProperties properties;
    VkDevice device;
    VkQueue queue;
    VkCommandBuffer commands;

    explicit Gpu(bool enable_ray_tracing) {
        select_adapter();
        VkPhysicalDeviceRayTracingPipelineFeaturesKHR pipeline_features{
            STYPE(PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR), .rayTracingPipeline = true};
        VkPhysicalDeviceAccelerationStructureFeaturesKHR acceleration_features{
            STYPE(PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR), .pNext = &pipeline_features,
            .accelerationStructure = true};
        VkPhysicalDeviceVulkan12Features features{STYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                                                  .pNext = enable_ray_tracing ? &acceleration_features : nullptr,
                                                  .bufferDeviceAddress = true};
        const char* extensions[] = {"VK_KHR_acceleration_structure", "VK_KHR_ray_tracing_pipeline",
                                    "VK_KHR_deferred_host_operations"};
        float priority = 1;
        // Queue family 0 supports compute on all desktop drivers.
        VkDeviceQueueCreateInfo queue_info{STYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                           .pQueuePriorities = &priority};
        VkDeviceCreateInfo device_info{STYPE(DEVICE_CREATE_INFO),
                                       .pNext = &features,
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue_info,
                                       .enabledExtensionCount = enable_ray_tracing ? 3u : 0,
                                       .ppEnabledExtensionNames = extensions};
        if (vkCreateDevice(adapter, &device_info, nullptr, &device) != VK_SUCCESS)
            exit_with_error(std::string(properties.deviceName) + " does not support " +
                            (enable_ray_tracing ? "VK_KHR_ray_tracing_pipeline" : "Vulkan 1.2"));
        vkGetDeviceQueue(device, 0, 0, &queue);

        VkCommandPoolCreateInfo pool_info{STYPE(COMMAND_POOL_CREATE_INFO),
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
        VkCommandBufferAllocateInfo allocate_info{STYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandBufferCount = 1};
        VK_CHECK(vkCreateCommandPool(device, &pool_info, nullptr, &allocate_info.commandPool));
        VK_CHECK(vkAllocateCommandBuffers(device, &allocate_info, &commands));
    }

    bool is_software() const { return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU; }

    // Calls `record_commands` to fill `commands`, submits them, and waits until the queue is idle.
    void submit_and_wait(auto record_commands) {
        VkCommandBufferBeginInfo begin_info{STYPE(COMMAND_BUFFER_BEGIN_INFO)};
        VK_CHECK(vkBeginCommandBuffer(commands, &begin_info));
        record_full_barrier(commands);
        record_commands();
        VK_CHECK(vkEndCommandBuffer(commands));
        VkSubmitInfo submit_info{STYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
        VK_CHECK(vkQueueSubmit(queue, 1, &submit_info, nullptr));
        VK_CHECK(vkQueueWaitIdle(queue));
    }

    VkDeviceMemory allocate_memory(VkMemoryRequirements requirements, VkMemoryPropertyFlags flags) {
        VkPhysicalDeviceMemoryProperties memory_properties;
        vkGetPhysicalDeviceMemoryProperties(adapter, &memory_properties);
        uint32_t type_index = 0;
        while (!(requirements.memoryTypeBits >> type_index & 1) ||
               (memory_properties.memoryTypes[type_index].propertyFlags & flags) != flags)
            if (++type_index == memory_properties.memoryTypeCount)
                exit_with_error("no memory type has the property flags " + std::to_string(flags));
        VkMemoryAllocateFlagsInfo flags_info{STYPE(MEMORY_ALLOCATE_FLAGS_INFO),
                                             .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
        VkMemoryAllocateInfo allocate_info{STYPE(MEMORY_ALLOCATE_INFO), .pNext = &flags_info,
                                           .allocationSize = requirements.size, .memoryTypeIndex = type_index};
        VkDeviceMemory memory;
        VK_CHECK(vkAllocateMemory(device, &allocate_info, nullptr, &memory));
        return memory;
    }

    Buffer create_buffer(size_t byte_count, VkBufferUsageFlags usage,
                         VkMemoryPropertyFlags memory_flags = DEVICE_LOCAL) {
        Buffer buffer{};
        VkBufferCreateInfo buffer_info{STYPE(BUFFER_CREATE_INFO), .size = byte_count,
                                       .usage = usage | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
        VK_CHECK(vkCreateBuffer(device, &buffer_info, nullptr, &buffer.handle));
        VkMemoryRequirements requirements;
        vkGetBufferMemoryRequirements(device, buffer.handle, &requirements);
        VkDeviceMemory memory = allocate_memory(requirements, memory_flags);
        VK_CHECK(vkBindBufferMemory(device, buffer.handle, memory, 0));
        if (memory_flags == HOST_VISIBLE) VK_CHECK(vkMapMemory(device, memory, 0, byte_count, 0, &buffer.mapped));
        VkBufferDeviceAddressInfo address_info{STYPE(BUFFER_DEVICE_ADDRESS_INFO), .buffer = buffer.handle};
        buffer.address = vkGetBufferDeviceAddress(device, &address_info);
        return buffer;
    }

    template <class T>
    Buffer upload_buffer(const std::vector<T>& elements, VkBufferUsageFlags usage) {
        VkBufferCopy region{.size = elements.size() * sizeof(T)};
        Buffer staging = create_buffer(region.size, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, HOST_VISIBLE);
        Buffer buffer = create_buffer(region.size, usage | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
        std::memcpy(staging.mapped, elements.data(), region.size);
        submit_and_wait([&] { vkCmdCopyBuffer(commands, staging.handle, buffer.handle, 1, &region); });
        return buffer;
    }

    VkPipelineShaderStageCreateInfo create_shader_stage(VkShaderStageFlagBits stage,
                                                        const std::vector<uint32_t>& spirv) {
        VkPipelineShaderStageCreateInfo stage_info{STYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = stage,
                                                   .pName = "main"};
        VkShaderModuleCreateInfo module_info{STYPE(SHADER_MODULE_CREATE_INFO), .codeSize = 4 * spirv.size(),
                                             .pCode = spirv.data()};
        VK_CHECK(vkCreateShaderModule(device, &module_info, nullptr, &stage_info.module));
        return stage_info;
    }

  private:
    // Prefers a discrete adapter to an integrated one, and either to a software one.
    void select_adapter() {
        VkApplicationInfo application_info{STYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_2};
        VkInstanceCreateInfo instance_info{STYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application_info};
        VkInstance instance;
        VK_CHECK(vkCreateInstance(&instance_info, nullptr, &instance));
        VkPhysicalDevice adapters[16];
        uint32_t adapter_count = std::size(adapters);
        if (vkEnumeratePhysicalDevices(instance, &adapter_count, adapters) < 0 || adapter_count == 0)
            exit_with_error("no Vulkan adapter was found");
        auto get_priority = [](VkPhysicalDevice candidate) {
            VkPhysicalDeviceProperties properties;
            vkGetPhysicalDeviceProperties(candidate, &properties);
            return (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) +
                   (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
        };
        adapter = *std::ranges::max_element(adapters, adapters + adapter_count, {}, get_priority);
        vkGetPhysicalDeviceProperties(adapter, &properties);
    }
};
