import subprocess
import sys
import zipfile

from tamperlens.services import scaffold


def test_a_new_plugins_wheel_holds_its_weights_in_a_folder_of_its_own_and_no_samples(tmp_path):
    folder = scaffold.write("my-check", tmp_path).parent
    for name in ("weights.onnx", "passport.jpg", ".gitignore"):
        (folder / name).write_text("*.onnx")
    subprocess.run([sys.executable, "-m", "hatchling", "build"], cwd=folder, check=True)
    [wheel] = folder.glob("dist/*.whl")
    shipped = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert shipped == {"tamperlens_my_check/__init__.py", "tamperlens_my_check/weights.onnx"}


def test_a_new_case_analyzer_passes_its_own_tests(tmp_path):
    module = scaffold.write("twice", tmp_path, for_cases=True)
    assert "(CaseAnalyzer)" in module.read_text()
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=module.parent, check=True)
