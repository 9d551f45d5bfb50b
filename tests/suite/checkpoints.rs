pub fn small_safetensors() -> Vec<u8> {
    vec![1]
}
