//! Python projects that publish a build for each kind of GPU.

/// PyTorch's own libraries and its extensions all link this.
pub const PYTORCH_LIBRARY: &str = "libc10.so";

/// The page of a project's manual that lists its builds.
pub fn builds_page(distribution: &str) -> Option<&'static str> {
    let name = distribution.to_ascii_lowercase().replace('_', "-");
    let family = name.split('-').next().unwrap_or_default();
    match (name.as_str(), family) {
        ("torch" | "torchvision" | "torchaudio", _) => {
            Some("https://pytorch.org/get-started/locally/")
        }
        (_, "jax" | "jaxlib") => Some("https://docs.jax.dev/en/latest/installation.html"),
        (_, "cupy") => Some("https://docs.cupy.dev/en/stable/install.html"),
        (_, "onnxruntime") => Some("https://onnxruntime.ai/docs/install/"),
        _ => None,
    }
}
