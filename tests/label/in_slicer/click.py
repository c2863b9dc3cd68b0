"""Run by Slicer's Python: the scene calls with which the stock MONAI Label plugin takes in a click's outline."""

import json
import sys

import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

proposal, outline, names, clicked, extension = sys.argv[1:]
scene, logic = slicer.vtkMRMLScene(), slicer.vtkSlicerSegmentationsModuleLogic()
logic.SetMRMLScene(scene)


def read(node, storage, path):
    scene.AddNode(node)
    scene.AddNode(storage).SetFileName(path)
    assert storage.ReadData(node)
    return node


def take_in(path, labels):
    """The plugin gives the segments' names where Slicer expects their ids."""
    ids = vtk.vtkStringArray()
    for label in labels:
        ids.InsertNextValue(label)
    labelmap = read(slicer.vtkMRMLLabelMapVolumeNode(), slicer.vtkMRMLVolumeArchetypeStorageNode(), path)
    assert logic.ImportLabelmapToSegmentationNode(labelmap, node, ids)


if extension == ".seg.nrrd":
    node = read(slicer.vtkMRMLSegmentationNode(), slicer.vtkMRMLSegmentationStorageNode(), proposal)
else:
    node = scene.AddNode(slicer.vtkMRMLSegmentationNode())
    for name in names.split(","):
        node.GetSegmentation().AddEmptySegment(name, name)
    take_in(proposal, names.split(","))
take_in(outline, [clicked])

areas = []
for index in range(node.GetSegmentation().GetNumberOfSegments()):
    node.GetBinaryLabelmapRepresentation(
        node.GetSegmentation().GetNthSegmentID(index), own := slicer.vtkOrientedImageData()
    )
    values = own.GetPointData().GetScalars()
    if area := values and int((vtk_to_numpy(values) > 0).sum()):
        areas.append([node.GetSegmentation().GetNthSegment(index).GetName(), area])
print(json.dumps(areas))
