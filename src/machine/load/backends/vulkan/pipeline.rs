//! Creates the pipelines of one module, with a layout that is read from the module itself.

use std::ffi::{CStr, CString};
use std::io::Cursor;

use ash::vk;

use super::driver_error;
use crate::formats::image;
use crate::machine::load::backends::Result;
use crate::machine::load::protocol::Error;
use crate::model::{Binding, DescriptorKind, ShaderInterface};

/// Each lower set needs a layout too, and no driver binds more than this many.
const MAX_SETS: u32 = 32;

/// What is made on the way to a pipeline. It is destroyed when this is dropped.
pub struct Objects<'a> {
    device: &'a ash::Device,
    module: vk::ShaderModule,
    set_layouts: Vec<vk::DescriptorSetLayout>,
    layout: vk::PipelineLayout,
}

impl<'a> Objects<'a> {
    pub fn new(device: &'a ash::Device) -> Self {
        Self {
            device,
            module: vk::ShaderModule::null(),
            set_layouts: Vec::new(),
            layout: vk::PipelineLayout::null(),
        }
    }

    /// `push_constant_bytes` is the most that the device allows.
    pub fn create_pipelines(&mut self, spirv: &[u8], push_constant_bytes: u32) -> Result<()> {
        let interface = image::shader_interface(spirv).map_err(|it| Error::refused(it.cause()))?;
        let names = image::compute_shaders(spirv).map_err(|it| Error::refused(it.cause()))?;
        let words = ash::util::read_spv(&mut Cursor::new(spirv));
        let words = words.map_err(|error| Error::refused(error.to_string()))?;

        self.create_layout(&interface, push_constant_bytes)?;
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: the device exists. A driver trusts the code, which is why this is a worker.
        self.module =
            unsafe { self.device.create_shader_module(&info, None) }.map_err(driver_error)?;

        for name in names {
            self.create_pipeline(&CString::new(name).unwrap_or_default())?;
        }
        Ok(())
    }

    fn create_layout(&mut self, interface: &ShaderInterface, push_constants: u32) -> Result<()> {
        let last_set = interface.bindings.last().map_or(0, |binding| binding.set);
        if last_set >= MAX_SETS {
            return Err(Error::refused(format!("it uses descriptor set {last_set}")));
        }
        for set in 0..=last_set {
            let bindings = interface.bindings.iter().filter(|it| it.set == set);
            let bindings: Vec<_> = bindings.map(layout_binding).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: the device exists, and the bindings outlive the call.
            let layout = unsafe { self.device.create_descriptor_set_layout(&info, None) };
            self.set_layouts.push(layout.map_err(driver_error)?);
        }

        let ranges = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(push_constants)];
        let mut info = vk::PipelineLayoutCreateInfo::default().set_layouts(&self.set_layouts);
        if interface.has_push_constants {
            info = info.push_constant_ranges(&ranges);
        }
        // SAFETY: the device exists, and the layouts of the sets were just made.
        self.layout =
            unsafe { self.device.create_pipeline_layout(&info, None) }.map_err(driver_error)?;
        Ok(())
    }

    fn create_pipeline(&self, name: &CStr) -> Result<()> {
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(self.module)
            .name(name);
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(self.layout);

        // SAFETY: the module and the layout exist, and the pipeline is not used after it is made.
        unsafe {
            let no_cache = vk::PipelineCache::null();
            let made = self
                .device
                .create_compute_pipelines(no_cache, &[info], None);
            for pipeline in made.map_err(|(_, result)| driver_error(result))? {
                self.device.destroy_pipeline(pipeline, None);
            }
        }
        Ok(())
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        // SAFETY: each handle is null or was made on this device, and no pipeline is left.
        unsafe {
            self.device.destroy_shader_module(self.module, None);
            self.device.destroy_pipeline_layout(self.layout, None);
            for &layout in &self.set_layouts {
                self.device.destroy_descriptor_set_layout(layout, None);
            }
        }
    }
}

fn layout_binding(binding: &Binding) -> vk::DescriptorSetLayoutBinding<'static> {
    use vk::DescriptorType as Type;

    let kind = match binding.kind {
        DescriptorKind::Sampler => Type::SAMPLER,
        DescriptorKind::CombinedImageSampler => Type::COMBINED_IMAGE_SAMPLER,
        DescriptorKind::SampledImage => Type::SAMPLED_IMAGE,
        DescriptorKind::StorageImage => Type::STORAGE_IMAGE,
        DescriptorKind::UniformTexelBuffer => Type::UNIFORM_TEXEL_BUFFER,
        DescriptorKind::StorageTexelBuffer => Type::STORAGE_TEXEL_BUFFER,
        DescriptorKind::UniformBuffer => Type::UNIFORM_BUFFER,
        DescriptorKind::StorageBuffer => Type::STORAGE_BUFFER,
        DescriptorKind::InputAttachment => Type::INPUT_ATTACHMENT,
        DescriptorKind::AccelerationStructure => Type::ACCELERATION_STRUCTURE_KHR,
    };
    vk::DescriptorSetLayoutBinding::default()
        .binding(binding.number)
        .descriptor_type(kind)
        .descriptor_count(binding.count.unwrap_or(1))
        .stage_flags(vk::ShaderStageFlags::COMPUTE)
}
