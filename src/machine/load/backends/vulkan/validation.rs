//! Khronos's validation layer, which reports what drivers let pass.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use ash::prelude::VkResult;
use ash::vk;

use crate::machine::load::backends::ffi::text_at;

pub const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// The layer may call from any thread.
static OBJECTIONS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn is_installed(entry: &ash::Entry) -> bool {
    // SAFETY: the call takes no arguments.
    let layers = unsafe { entry.enumerate_instance_layer_properties() }.unwrap_or_default();
    let mut layers = layers.iter();
    layers.any(|layer| layer.layer_name_as_c_str() == Ok(LAYER))
}

/// The messenger lives as long as the worker.
pub fn listen(entry: &ash::Entry, instance: &ash::Instance) -> VkResult<()> {
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
        .pfn_user_callback(Some(record));
    let functions = ash::ext::debug_utils::Instance::new(entry, instance);
    // SAFETY: the instance was made with that extension.
    unsafe { functions.create_debug_utils_messenger(&info, None)? };
    Ok(())
}

/// The names of the rules that were broken since the last call.
pub fn take_objections() -> Vec<String> {
    let mut rules = std::mem::take(&mut *OBJECTIONS.lock().expect("no panic under the lock"));
    rules.sort();
    rules.dedup();
    rules
}

unsafe extern "system" fn record(
    _severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _kind: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _user_data: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a whole structure, whose texts are null or end in a NUL.
    let (rule, message) = unsafe {
        (
            text_at((*data).p_message_id_name),
            text_at((*data).p_message),
        )
    };
    // It is printed at once, since the driver gets the call next and may crash.
    eprintln!("validation layer: {}", gist(&message.unwrap_or_default()));
    OBJECTIONS
        .lock()
        .expect("no panic under the lock")
        .extend(rule);
    vk::FALSE
}

/// A message without the handles before it, and the specification's text after it.
fn gist(message: &str) -> &str {
    let text = message.rsplit(" | ").next().unwrap_or(message);
    let text = text.split("The Vulkan spec states").next().unwrap_or(text);
    text.trim()
}
