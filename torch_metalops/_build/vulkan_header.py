"""Writes vulkan_core.h with Khronos's own generator, so that building needs no Vulkan SDK."""

from pathlib import Path

from vulkan_object import cgenerator, reg, vkconventions

_EXTENSIONS = (
    "VK_AMD_shader_core_properties2",
    "VK_EXT_memory_budget",
    "VK_EXT_shader_atomic_float",
    "VK_KHR_cooperative_matrix",
    "VK_KHR_pipeline_executable_properties",
    "VK_KHR_portability_enumeration",
    "VK_KHR_shader_bfloat16",
    "VK_NV_shader_sm_builtins",
)
_PLATFORM = """\
#pragma once
#include <stddef.h>
#include <stdint.h>
#define VKAPI_ATTR
#define VKAPI_CALL
#define VKAPI_PTR
"""


def write(directory: Path) -> None:
    wanted = f"^({'|'.join(_EXTENSIONS)})$"
    options = cgenerator.CGeneratorOptions(
        conventions=vkconventions.VulkanConventions(),
        filename="vulkan_core.h",
        directory=str(directory),
        apiname="vulkan",
        versions=".*",
        emitversions=".*",
        addExtensions=wanted,
        emitExtensions=wanted,
        protectFeature=False,
        protectProto="#ifndef",
        protectProtoStr="VK_NO_PROTOTYPES",
        apientryp="VKAPI_PTR *",
    )
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "vk_platform.h").write_text(_PLATFORM)
    api = reg.Registry(cgenerator.COutputGenerator(diagFile=None), options)
    api.loadFile(str(Path(reg.__file__).with_name("vk.xml")))
    api.apiGen()
