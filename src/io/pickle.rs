//! PyTorch's own files. They are pickles, which can run any code as they load, so none is ever opened.

use crate::base::error::{Error, error};
use crate::base::words::shell_word;
use std::path::Path;

pub const ENDINGS: [&str; 4] = ["pt", "pth", "ckpt", "bin"];

/// Converts a `state_dict`, a checkpoint that holds one and perhaps a `step`, or a list of `state_dict`s.
const CONVERSION: &str = "import sys, torch, safetensors.torch as st; \
    [st.save_file({k: torch.as_tensor(v).contiguous().clone() for k, v in d.items() \
    if torch.is_tensor(v) or k == 'step'}, f + '.safetensors') \
    for f in sys.argv[1:] for c in [torch.load(f, 'cpu', weights_only=True)] \
    for d in [{k: torch.stack([s[k] for s in c]) for k in c[0]} if isinstance(c, list) else \
    {**c, **c.get('state_dict', {}), **c.get('model_state_dict', {}), **c.get('model', {})}]]";

pub fn file_refusal(path: &Path) -> Error {
    error!(
        Format,
        "is a pickle, which is never loaded, since it can run code. This line writes it as {}.safetensors:\n{}",
        path.display(),
        command(&shell_word(&path.to_string_lossy()))
    )
}

pub fn folder_refusal(path: &Path, ending: &str) -> Error {
    error!(
        Format,
        "holds pickles, which are never loaded, since they can run code. This line writes a .safetensors file beside each:\n{}",
        command(&format!("{}/*.{ending}", shell_word(&path.to_string_lossy())))
    )
}

fn command(files: &str) -> String {
    format!("python -c \"{CONVERSION}\" {files}")
}
