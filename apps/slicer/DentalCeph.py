"""Dental Ceph: a 3D Slicer module for correcting the landmarks that a monai_dental server proposes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import qt
import slicer
from DentalCephLib.client import ServerError
from DentalCephLib.logic import CephLogic
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleWidget

NOTICE = "Research software, not a medical device."


class DentalCeph(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Dental Ceph"
        parent.categories = ["Active Learning"]
        parent.dependencies = ["Markups"]
        parent.contributors = ["The monai_dental developers"]
        parent.helpText = f"Correct the landmarks that `monai-dental serve ceph` proposes, and train on them. {NOTICE}"


class DentalCephWidget(ScriptedLoadableModuleWidget):
    logic: Any = None

    def setup(self) -> None:
        super().setup()
        self.url, self.password = qt.QLineEdit("http://127.0.0.1:8000"), qt.QLineEdit()
        self.password.setEchoMode(qt.QLineEdit.Password)
        self.strategy, self.images, self.sex, self.missing = (qt.QComboBox() for _ in range(4))
        self.strategy.addItems(["random", "uncertainty", "diversity"])
        self.sex.addItems(["", "female", "male"])
        self.sex.connect("currentIndexChanged(int)", self._changed)
        self.status = qt.QLabel(NOTICE)
        self.status.setTextFormat(qt.Qt.PlainText)
        self.status.setWordWrap(True)
        self.table = qt.QTableWidget()
        self.table.setColumnCount(3)
        self.table.setHorizontalHeaderLabels(["Measurement", "Value", "Finding"])
        self.table.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)

        self.buttons: dict[str, Any] = {}
        form = qt.QFormLayout()
        rows = {
            "Server": [self.url, self._button("Connect", self._connect)],
            "Password": [self.password],
            "Strategy": [self.strategy, self._button("Next sample", self._next)],
            "Image": [self.images, self._button("Open", self._open)],
            "Unplaced": [self.missing, self._button("Place", self._place)],
            "Sex": [self.sex],
            "Label": [self._button("Predict", self._predict), self._button("Submit", self._submit)],
            "Model": [self._button("Train", self._train), self._button("Cancel", lambda: self.logic.cancel_training())],
        }
        for title, widgets in rows.items():
            row = qt.QHBoxLayout()
            for widget in widgets:
                row.addWidget(widget)
            form.addRow(title, row)
        self.layout.addLayout(form)
        self.layout.addWidget(self.status)
        self.layout.addWidget(self.table)

        self.measuring, self.polling = qt.QTimer(), qt.QTimer()
        self.measuring.setSingleShot(True)
        self.measuring.connect("timeout()", lambda: self._try(self._measure))
        self.polling.connect("timeout()", lambda: self._try(self._poll))
        self.closing = slicer.mrmlScene.AddObserver(slicer.mrmlScene.EndCloseEvent, self._scene_closed)
        self._enable()

    def cleanup(self) -> None:
        self.polling.stop()
        slicer.mrmlScene.RemoveObserver(self.closing)

    def _button(self, text: str, action: Callable[[], None]) -> Any:
        self.buttons[text] = qt.QPushButton(text)
        self.buttons[text].connect("clicked()", lambda: self._try(action))
        return self.buttons[text]

    def _try(self, action: Callable[[], None]) -> None:
        try:
            action()
        except ServerError as error:
            self.status.setText(f"Not done: {error}")
        self._enable()

    def _enable(self) -> None:
        for text, button in self.buttons.items():
            needs_image = text in ("Place", "Predict", "Submit")
            button.setEnabled(text == "Connect" or bool(self.logic and (self.logic.image_id or not needs_image)))

    def _may_leave(self) -> bool:
        edited = self.logic and self.logic.is_edited()
        return not edited or slicer.util.confirmOkCancelDisplay("Discard the changes that were not submitted?")

    def _scene_closed(self, *_: Any) -> None:
        if self.logic:
            self.logic.close()
        self._enable()

    def _connect(self) -> None:
        if self._may_leave():
            logic = CephLogic(slicer.mrmlScene, self.url.text, self.password.text)
            self._scene_closed()
            self.logic = logic
            self._list("Connected.")

    def _list(self, message: str) -> None:
        rows = self.logic.images()
        self.images.clear()
        self.images.addItems([row["image"] for row in rows])
        self.images.setCurrentIndex(max(0, self.images.findText(self.logic.image_id)))
        labelled = sum(row["status"] == "labelled" for row in rows)
        self.status.setText(f"{message} {labelled} of {len(rows)} images are labelled.")

    def _next(self) -> None:
        if not self._may_leave():
            return
        if sample := self.logic.next_sample(self.strategy.currentText):
            self._opened(f"The model doubts this image: {sample['refusal']}." if sample["refusal"] else "")
        else:
            self._list("Every image is labelled, or open with someone else.")

    def _open(self) -> None:
        if self._may_leave():
            self.logic.open(self.images.currentText)
            self._opened("")

    def _opened(self, warning: str) -> None:
        points = self.logic.points
        self.logic.volume.CreateDefaultDisplayNodes()
        points.CreateDefaultDisplayNodes()
        points.GetDisplayNode().SetGlyphScale(1.2)
        points.AddObserver(slicer.vtkMRMLMarkupsNode.PointModifiedEvent, self._changed)
        points.AddObserver(slicer.vtkMRMLMarkupsNode.PointRemovedEvent, self._changed)
        layout = slicer.app.layoutManager()
        layout.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpRedSliceView)
        layout.sliceWidget("Red").mrmlSliceNode().SetOrientationToAxial()
        slicer.util.setSliceViewerLayers(background=self.logic.volume, fit=True)
        self._list(warning or "Drag any point that is wrong, then submit.")
        self._measure()

    def _changed(self, *_: Any) -> None:
        if not self.measuring.isActive():  # A drag sends far more events than are worth a request.
            self.measuring.start(150)

    def _measure(self) -> None:
        if not (self.logic and self.logic.image_id):
            return
        result = self.logic.analysis(self.sex.currentText)
        findings: dict[str, str] = {}
        for analysis in result["analyses"]:
            for row in filter(lambda row: row["finding"], analysis["comparisons"]):
                findings.setdefault(row["id"], f"{row['finding']} ({analysis['name']})")
        self.table.setRowCount(len(result["measurements"]))
        for row, each in enumerate(result["measurements"]):
            texts = each["name"], f"{each['value']:.2f} {each['unit']}", findings.get(each["id"], "")
            for column, text in enumerate(texts):
                self.table.setItem(row, column, qt.QTableWidgetItem(text))
        self.table.resizeColumnsToContents()
        self.missing.clear()
        for name in self.logic.unplaced():
            self.missing.addItem(f"{name}: {self.logic.info['landmark_names'].get(name, name)}", name)

    def _place(self) -> None:
        """Let the next click in the view place the chosen landmark."""
        if self.missing.currentIndex >= 0:
            index = self.logic.index(self.missing.itemData(self.missing.currentIndex))
            self.logic.points.SetControlPointPlacementStartIndex(index)
            slicer.modules.markups.logic().SetActiveList(self.logic.points)
            slicer.modules.markups.logic().StartPlaceMode(False)

    def _predict(self) -> None:
        if self._may_leave():
            self.logic.predict()

    def _submit(self) -> None:
        self.logic.submit()
        self._list("Submitted.")

    def _train(self) -> None:
        self.logic.train()
        self._poll()

    def _poll(self) -> None:
        self.polling.stop()
        running, line = self.logic.training()
        self.status.setText(line)
        if running:
            self.polling.start(2000)
