// SPDX-License-Identifier: GPL-2.0-only
/*
 * Not pci_reset_function(): it prefers a change of power state to a bus reset,
 * and in QEMU that resets nothing. It also sleeps for 100 to 1,100 ms, as real
 * hardware needs. An emulated device is reset by the time that the write to its
 * configuration space completes, so this checks for that in place of waiting.
 */
#include "pci.h"

static bool reset_function(struct pci_dev *dev)
{
	u8 features = pci_find_capability(dev, PCI_CAP_ID_AF), offered = 0;

	if (dev->devcap & PCI_EXP_DEVCAP_FLR) {
		pcie_capability_set_word(dev, PCI_EXP_DEVCTL,
					 PCI_EXP_DEVCTL_BCR_FLR);
		return true;
	}
	if (features)
		pci_read_config_byte(dev, features + PCI_AF_CAP, &offered);
	if (!(offered & PCI_AF_CAP_FLR))
		return false;
	pci_write_config_byte(dev, features + PCI_AF_CTRL, PCI_AF_CTRL_FLR);
	return true;
}

static bool reset_bus(struct pci_dev *dev)
{
	struct pci_dev *bridge = pci_upstream_bridge(dev);
	u16 control;

	if (!bridge || !list_is_singular(&dev->bus->devices))
		return false;
	pci_read_config_word(bridge, PCI_BRIDGE_CONTROL, &control);
	pci_write_config_word(bridge, PCI_BRIDGE_CONTROL,
			      control | PCI_BRIDGE_CTL_BUS_RESET);
	pci_write_config_word(bridge, PCI_BRIDGE_CONTROL, control);
	return true;
}

/* A reset turns decoding off. A device that does not answer reads as ones. */
static bool was_reset(struct pci_dev *dev)
{
	u16 command;

	pci_read_config_word(dev, PCI_COMMAND, &command);
	return !(command & PCI_COMMAND_MEMORY);
}

int capio_pci_reset(struct capio_pci *pci)
{
	struct pci_dev *dev = pci->dev;
	int err;

	pci_clear_master(dev);
	err = pci_save_state(dev);
	if (err)
		return err;
	if (!reset_function(dev) && !reset_bus(dev))
		err = -ENOTTY;
	else if (!was_reset(dev))
		err = -EIO;
	pci_restore_state(dev);
	if (err)
		dev_err_ratelimited(&dev->dev, "%s\n",
				    err == -EIO ? "it ignored a reset" :
						  "it has no means of reset");
	return err;
}
EXPORT_SYMBOL_GPL(capio_pci_reset);
