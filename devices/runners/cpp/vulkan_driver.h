// Names the Vulkan driver that PyTorch will use, without starting PyTorch's back end, which throws if there is none.
#pragma once

#include <vulkan/vulkan.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace vulkan_driver {

inline bool canCompute(VkPhysicalDevice device) {
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families.data());
  return std::any_of(families.begin(), families.end(),
                     [](const auto& family) { return family.queueFlags & VK_QUEUE_COMPUTE_BIT; });
}

inline std::string describe(VkPhysicalDevice device) {
  VkPhysicalDeviceProperties2 about{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  vkGetPhysicalDeviceProperties(device, &about.properties);
  const std::string name = about.properties.deviceName;
  if (about.properties.apiVersion < VK_API_VERSION_1_2) return name;  // older drivers do not name themselves
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  about.pNext = &driver;
  vkGetPhysicalDeviceProperties2(device, &about);
  return name + ", " + driver.driverInfo;
}

// PyTorch takes the first device that can compute.
inline std::optional<std::string> find() {
  VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO};
  application.apiVersion = VK_API_VERSION_1_2;
  VkInstanceCreateInfo request{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
  request.pApplicationInfo = &application;
  VkInstance instance;
  if (vkCreateInstance(&request, nullptr, &instance) != VK_SUCCESS) return std::nullopt;

  uint32_t count = 0;
  vkEnumeratePhysicalDevices(instance, &count, nullptr);
  std::vector<VkPhysicalDevice> devices(count);
  vkEnumeratePhysicalDevices(instance, &count, devices.data());
  const auto chosen = std::find_if(devices.begin(), devices.end(), canCompute);
  const auto description = chosen == devices.end() ? std::nullopt : std::optional(describe(*chosen));
  vkDestroyInstance(instance, nullptr);
  return description;
}

}  // namespace vulkan_driver
